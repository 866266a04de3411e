---
- name: Collect and export the audit log
  hosts: box
  gather_facts: false
  roles:
    - role: gpupool.core.audit
      audit_export_to: "{{ scratch }}/audit.jsonl"
