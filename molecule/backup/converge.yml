---
- name: Save a workspace on a peer, and bring it back
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.backup_target
      backup_target_name: shelf
      backup_target_peer: vault
      backup_target_folder: "{{ lab.hosts.vault.home }}/shelf"
      backup_target_is_default: true
    - role: gpupool.core.backup
      backup_workspace: "{{ lab.workspace }}"
    - role: gpupool.core.restore
      restore_id: "{{ backup_result.id }}"
      restore_dest: "{{ lab_host.home }}/restored"
