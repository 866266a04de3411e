---
- name: Limit one account
  hosts: box
  gather_facts: false
  roles:
    - role: gpupool.core.limits
      limits_wanted:
        - {user: bob, ram: 100MiB}
        - {each_job: true, cores: 1}
