---
backup_server:
backup_run:
backup_workspace: "{{ workspace_result.path | default(none) }}"
backup_scope: auto
backup_to:
backup_dest:
backup_summary:
backup_purpose:
