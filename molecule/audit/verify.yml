---
- name: Verify the export
  hosts: localhost
  gather_facts: false
  tasks:
    - name: It has the enrolment, and the login once
      vars:
        entries: "{{ lookup('ansible.builtin.file', scratch ~ '/audit.jsonl').splitlines() | map('from_json') }}"
      ansible.builtin.assert:
        that:
          - "'server.add' in entries | map(attribute='action')"
          - entries | selectattr('action', '==', 'host.login') | map(attribute='agent') == ['box:alice']
