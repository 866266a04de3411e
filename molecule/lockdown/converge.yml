---
- name: Lock a lent machine
  hosts: lent
  gather_facts: false
  roles:
    - role: gpupool.core.lockdown
      lockdown_reason: The loan has ended
      lockdown_confirm: true
