---
# For Molecule run by hand. scripts/run-molecule does the same without a playbook.
- name: End the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End the hosts and their jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.lab, down, "{{ scratch }}/lab"]
        chdir: "{{ checkout }}"
        removes: "{{ scratch }}/lab"
