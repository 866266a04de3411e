---
argument_specs:
  main:
    short_description: Collect the play's servers' logins and reboots, check the audit log, and register audit_result
    description:
      - Collects with M(gpupool.core.audit) on each host, then fails if a line of the log was edited or removed.
    examples: |
      - name: Collect, check and export the audit log
        hosts: all
        gather_facts: false
        roles:
          - role: gpupool.core.audit
            vars:
              audit_export_to: "{{ playbook_dir }}/audit.csv"
    options:
      audit_head:
        description: A head from an earlier check, which the log must still hold.
        type: str
        default: ""
      audit_export_to:
        description: The full path of a .csv or .jsonl file on the controller, for the whole log.
        type: str
        default: ""
