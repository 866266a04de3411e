---
- name: Save the work
  gpupool.core.backup:
    server: "{{ backup_server }}"
    run: "{{ backup_run }}"
    workspace: "{{ backup_workspace }}"
    scope: "{{ backup_scope }}"
    to: "{{ backup_to }}"
    dest: "{{ backup_dest }}"
    summary: "{{ backup_summary }}"
    purpose: "{{ backup_purpose }}"
  # In check mode, a workspace that was only planned has nothing to save.
  when: not (ansible_check_mode and 'output' in workspace_result.created | default([]))
  register: backup_result
