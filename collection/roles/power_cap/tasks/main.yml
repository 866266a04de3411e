---
- name: Set or reset the cap
  gpupool.core.power_cap:
    state: "{{ power_cap_state }}"
    watts: "{{ power_cap_watts }}"
    gpus: "{{ power_cap_gpus }}"
    confirm: "{{ power_cap_confirm }}"
    force: "{{ power_cap_force }}"
  register: power_cap_result
