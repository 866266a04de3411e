---
- name: Cancel a job
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.cancel
      cancel_job: "{{ lab.job }}"
    - role: gpupool.core.job_report
      job_report_id: "{{ lab.job }}"
