---
- name: Lock down or unlock
  gpupool.core.lockdown:
    state: "{{ lockdown_state }}"
    reason: "{{ lockdown_reason }}"
    confirm: "{{ lockdown_confirm }}"
    force: "{{ lockdown_force }}"
  register: lockdown_result
