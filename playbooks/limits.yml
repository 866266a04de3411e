---
# Name the servers in limits_hosts. The other variables are those of the role: ansible-doc -t role gpupool.core.limits
- name: Limit users and jobs
  hosts: "{{ limits_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: limits_hosts is defined
        fail_msg: Name the servers or groups in limits_hosts.
        quiet: true
  roles:
    - gpupool.core.limits
  tasks:
    - name: Show what is enforced
      ansible.builtin.debug:
        msg: "{{ limits_result.results | map(attribute='limits') | flatten }}"
