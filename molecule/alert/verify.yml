---
- name: Verify the rule
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the rules
      gpupool.core.tick:

    - name: List them
      gpupool.core.alert_info:
      register: listed

    - name: The rule fired, and one message arrived
      vars:
        messages: "{{ lookup('ansible.builtin.file', lab.received).splitlines() | map('from_json') }}"
      ansible.builtin.assert:
        that:
          - listed.rules | map(attribute='name') == ['heat']
          - listed.firing | map(attribute='server') == ['hot']
          - messages | length == 1
          - "'91' in messages[0].title"
