---
- name: Set or reset the fans
  gpupool.core.fan_policy:
    state: "{{ fan_policy_state }}"
    speed: "{{ fan_policy_speed }}"
    profile: "{{ fan_policy_profile }}"
    fans: "{{ fan_policy_fans }}"
    confirm: "{{ fan_policy_confirm }}"
    force: "{{ fan_policy_force }}"
  register: fan_policy_result
