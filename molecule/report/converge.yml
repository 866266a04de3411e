---
- name: Write the report
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.report
      report_by: [agent]
      report_dest: "{{ scratch }}/usage.csv"
