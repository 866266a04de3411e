---
- name: Start the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start and enrol the scenario's sshd hosts, whose GPUs are simulated
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.scenarios.create, "{{ scenario }}", "{{ scratch }}"]
        chdir: "{{ checkout }}"
        creates: "{{ scratch }}/inventory/lab.json"
      vars:
        scenario: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}"
