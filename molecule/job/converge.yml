---
- name: Use the roles one by one, on every server
  hosts: all
  gather_facts: false
  roles:
    - role: gpupool.core.claim
      claim_task: report
      claim_duration: 2h
    - role: gpupool.core.workspace
      workspace_name: report
      workspace_src: "{{ lab.project }}"
    - role: gpupool.core.python_env
      python_env_src: "{{ lab.project }}"
      python_env_requirements: ["{{ lab.project }}/requirements.txt"]
    - role: gpupool.core.job
      job_command: python report.py
    - role: gpupool.core.backup
