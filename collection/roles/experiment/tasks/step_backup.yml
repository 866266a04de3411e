---
- name: Back up
  ansible.builtin.import_role:
    name: gpupool.core.backup
  vars:
    backup_run: "{{ experiment_request_id }}"
