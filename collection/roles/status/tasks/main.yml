---
- name: Look at the pool # noqa: run-once[task]
  gpupool.core.server_info:
    names: "{{ status_servers }}"
    gpu_model: "{{ status_gpu_model }}"
    min_gpu_memory: "{{ status_min_gpu_memory }}"
    tags: "{{ status_tags }}"
    cached: "{{ status_cached }}"
  run_once: true
  register: status_result

- name: Show the servers # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ lookup('ansible.builtin.template', 'status.j2').splitlines() or 'No server matches' }}"
  run_once: true
