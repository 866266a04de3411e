---
- name: Verify the fans
  hosts: one
  gather_facts: false
  tasks:
    - name: The fan is set by hand, to full speed
      ansible.builtin.assert:
        that: query('ansible.builtin.file', lab.chip ~ '/pwm1', lab.chip ~ '/pwm1_enable') == ['255', '1']

    - name: Reset them
      ansible.builtin.import_role:
        name: gpupool.core.fan_policy
      vars:
        fan_policy_state: absent
        fan_policy_confirm: true

    - name: The chip is in charge again
      ansible.builtin.assert:
        that: lookup('ansible.builtin.file', lab.chip ~ '/pwm1_enable') == '5'
