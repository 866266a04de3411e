---
- name: Measure the GPUs
  gpupool.core.benchmark:
    gpus: "{{ benchmark_gpus }}"
    environment: "{{ benchmark_environment }}"
    seconds: "{{ benchmark_seconds }}"
    max_age: "{{ benchmark_max_age }}"
  register: benchmark_result

- name: Fail for a slow card
  ansible.builtin.fail:
    msg: "Slow: {{ benchmark_result.cards | selectattr('slow', 'true') | items2dict('uuid', 'reasons') | to_json }}"
  when: benchmark_fail_if_slow | bool and benchmark_result.slow | length > 0
