---
# Name the servers in benchmark_hosts. The other variables are the role's: ansible-doc -t role gpupool.core.benchmark
- name: Measure GPUs, and fail for slow ones
  hosts: "{{ benchmark_hosts | default('localhost') }}"
  gather_facts: false
  pre_tasks:
    - name: Require the servers to be named
      ansible.builtin.assert:
        that: benchmark_hosts is defined
        fail_msg: Name the servers or groups in benchmark_hosts.
        quiet: true
  roles:
    - gpupool.core.benchmark
  tasks:
    - name: Show the results
      ansible.builtin.debug:
        var: benchmark_result.cards
