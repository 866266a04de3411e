---
- name: Verify that check mode changed nothing
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Probe the pool
      gpupool.core.server_info:
      register: pool

    - name: There is no claim, run or workspace
      ansible.builtin.assert:
        that:
          - pool.servers | map(attribute='free_gpus') == [2, 2, 2]
          - pool.servers | map(attribute='runs') == [[], [], []]
          - not (lab.hosts[item].home ~ '/projects') is exists
      loop: "{{ lab.hosts | list }}"
