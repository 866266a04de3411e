---
# Its variables are those of the role: ansible-doc -t role gpupool.core.job_report
- name: Show jobs
  # The role runs once, and a host of the pool tells it where the memory is.
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  roles:
    - gpupool.core.job_report
