---
# Name the servers in fan_policy_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.fan_policy
- name: Set or reset a fan policy
  hosts: "{{ fan_policy_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: fan_policy_hosts is defined
        fail_msg: Name the servers or groups in fan_policy_hosts.
        quiet: true
  roles:
    - gpupool.core.fan_policy
