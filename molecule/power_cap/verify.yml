---
- name: Verify the cap
  hosts: one
  gather_facts: false
  vars:
    watts: "{{ (lookup('ansible.builtin.file', lab.caps) | from_json).values() | list }}"
  tasks:
    - name: That card alone has half of its default
      ansible.builtin.assert:
        that: watts == [350, 175]

    - name: Reset it
      ansible.builtin.import_role:
        name: gpupool.core.power_cap
      vars:
        power_cap_state: absent
        power_cap_confirm: true

    - name: Both have their default
      ansible.builtin.assert:
        that: watts == [350, 350]
