---
- name: Start or stop the dashboard
  gpupool.core.dashboard:
    state: "{{ dashboard_state }}"
    port: "{{ dashboard_port }}"
    every: "{{ dashboard_every }}"
    token_file: "{{ dashboard_token_file }}"
    program: "{{ dashboard_program }}"
  register: dashboard_result
