---
- name: Verify the copies
  hosts: one
  gather_facts: false
  tasks:
    - name: List the backups
      gpupool.core.backup_info:
      register: saved

    - name: Hash every copy of the model
      ansible.builtin.find:
        paths: ["{{ lab.workspace }}", "{{ lab.hosts.vault.home }}/shelf", "{{ lab_host.home }}/restored"]
        patterns: model.bin
        recurse: true
        get_checksum: true
      register: copies

    - name: The original, the target's copy and the restored one are the same
      ansible.builtin.assert:
        that:
          - saved.targets | map(attribute='name') == ['shelf']
          - saved.backups | length == 1
          - copies.files | map(attribute='checksum') == [copies.files[0].checksum] * 3
