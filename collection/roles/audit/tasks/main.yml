---
- name: Collect logins and reboots
  gpupool.core.audit:
  register: audit_collected

- name: Check the audit log  # noqa: run-once[task]
  gpupool.core.audit_info:
    verify: true
    head: "{{ audit_head }}"
    last: 1
  run_once: true
  register: audit_result

- name: Export the audit log  # noqa: run-once[task]
  gpupool.core.audit_export:
    path: "{{ audit_export_to }}"
  run_once: true
  when: audit_export_to | length > 0
