---
# Name the servers in lockdown_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.lockdown
- name: Lock down servers whose operators have consented, or unlock them
  hosts: "{{ lockdown_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: lockdown_hosts is defined
        fail_msg: Name the servers or groups in lockdown_hosts.
        quiet: true
  roles:
    - gpupool.core.lockdown
