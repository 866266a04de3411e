---
- name: Drain, back up and act
  gpupool.core.power:
    state: "{{ power_state }}"
    wait: "{{ power_wait }}"
    within: "{{ power_within }}"
    backup: "{{ power_backup }}"
    confirm: "{{ power_confirm }}"
    force: "{{ power_force }}"
    among: "{{ ansible_play_hosts_all }}"
  register: power_result
