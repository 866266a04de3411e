---
- name: Verify the mount
  hosts: near
  gather_facts: false
  tasks:
    - name: Write through it
      ansible.builtin.copy:
        content: kept
        dest: "{{ lab_host.home }}/scratch/file"
        mode: "0600"

    - name: Unmount it
      ansible.builtin.import_role:
        name: gpupool.core.disk
      vars:
        disk_path: "{{ lab_host.home }}/scratch"
        disk_state: absent

    - name: Look for the file on the borrower
      ansible.builtin.stat:
        path: "{{ lab_host.home }}/scratch/file"
      register: left

    - name: It is on the peer alone
      ansible.builtin.assert:
        that:
          - not left.stat.exists
          - lookup('ansible.builtin.file', lab.hosts.far.home ~ '/lent/file') == 'kept'
