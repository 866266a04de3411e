---
- name: Verify the shutdown
  hosts: box
  gather_facts: false
  tasks:
    - name: List the backups
      gpupool.core.backup_info:
      register: saved

    - name: It was saved, got one order, is off and is out of the pool
      ansible.builtin.assert:
        that:
          - saved.backups | map(attribute='scope') == ['evacuation']
          - lookup('ansible.builtin.file', saved.backups[0].location ~ '/output/result') == '42'
          - lookup('ansible.builtin.file', lab_host.folder ~ '/orders') == '-h now'
          - not gpupool_online
          - not gpupool_enabled
