---
- name: Set or remove the limits
  gpupool.core.limit:
    state: "{{ limits_item.state | default(omit) }}"
    user: "{{ limits_item.user | default(omit) }}"
    each_user: "{{ limits_item.each_user | default(omit) }}"
    each_job: "{{ limits_item.each_job | default(omit) }}"
    ram: "{{ limits_item.ram | default(omit) }}"
    cores: "{{ limits_item.cores | default(omit) }}"
    gpus: "{{ limits_item.gpus | default(omit) }}"
    only_gpus: "{{ limits_item.only_gpus | default(omit) }}"
    confirm: "{{ limits_confirm }}"
    force: "{{ limits_force }}"
  loop: "{{ limits_wanted }}"
  loop_control:
    loop_var: limits_item
  register: limits_result
