---
- name: Verify the tick
  hosts: one
  gather_facts: false
  tasks:
    - name: List the backups
      gpupool.core.backup_info:
      register: saved

    - name: The overdue claim was saved once, and released
      ansible.builtin.assert:
        that:
          - saved.backups | length == 1
          - lookup('ansible.builtin.file', saved.backups[0].location ~ '/output/result') == '42'
          - gpupool_claims == []
          - gpupool_free_gpus == 2
