---
- name: Schedule the tick
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.timer
      timer_every: 10m
      timer_program: "{{ lab.program }}"
