---
# Name the servers in access_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.access
- name: Let a guest's key in for a while
  hosts: "{{ access_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: access_hosts is defined
        fail_msg: Name the servers or groups in access_hosts.
        quiet: true
  roles:
    - gpupool.core.access
  tasks:
    - name: Show what to pass on to the guest
      ansible.builtin.debug:
        msg: "{{ access_result.grants }}"
      when: access_result.grants | length > 0
