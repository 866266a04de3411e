---
# Name the servers in power_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.power
- name: Check every server before any goes down
  hosts: "{{ power_hosts | default('localhost') }}"
  gather_facts: false
  any_errors_fatal: true
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: power_hosts is defined
        fail_msg: Name the servers or groups in power_hosts.
        quiet: true
  roles:
    - role: gpupool.core.power
      check_mode: true
  tasks:
    - name: Show the targets
      ansible.builtin.debug:
        msg: "{{ power_result.servers | map(attribute='work') | flatten or 'Nothing is on it.' }}"

- name: Reboot or shut down, power_batch servers at a time
  hosts: "{{ power_hosts | default('localhost') }}"
  gather_facts: false
  serial: "{{ power_batch | default(1) }}"
  any_errors_fatal: true
  roles:
    - gpupool.core.power
