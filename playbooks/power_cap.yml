---
# Name the servers in power_cap_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.power_cap
- name: Set or reset the GPUs' power cap
  hosts: "{{ power_cap_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: power_cap_hosts is defined
        fail_msg: Name the servers or groups in power_cap_hosts.
        quiet: true
  roles:
    - gpupool.core.power_cap
