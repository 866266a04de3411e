---
- name: Verify the job
  hosts: one
  gather_facts: false
  tasks:
    - name: Report on it
      ansible.builtin.import_role:
        name: gpupool.core.job_report
      vars:
        job_report_id: "{{ lab.job }}"

    - name: It is cancelled, the process that it printed is gone, and its GPU is free
      ansible.builtin.assert:
        that:
          - job_report_result.job.state == 'cancelled'
          - job_report_result.stdout | int == lab.pid
          - not ('/proc/' ~ lab.pid ~ '/cwd') is exists
          - gpupool_free_gpus == 2
