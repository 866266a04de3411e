---
- name: Verify the run
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the run
      gpupool.core.run_info:
        request_id: "{{ experiment_request_id }}"
      register: found

    - name: Probe the pool
      gpupool.core.server_info:
      register: pool

    - name: List the workspaces of all hosts
      vars:
        homes: "{{ lab.hosts.values() | map(attribute='home') }}"
      ansible.builtin.find:
        paths: "{{ homes | map('regex_replace', '$', '/projects') | select('exists') }}"
        file_type: directory
      register: workspaces

    - name: It ran once, within the limit, on the GPUs of its server, and was saved and released
      vars:
        run: "{{ found.run }}"
        server: "{{ pool.servers | selectattr('name', '==', run.server) | first }}"
        starts: "{{ lookup('ansible.builtin.file', run.backup.location ~ '/output/starts').splitlines() }}"
      ansible.builtin.assert:
        that:
          - run.state == 'succeeded'
          - run.server in ['lab2', 'lab3']
          - workspaces.files | map(attribute='path') == [run.workspace]
          - starts == [server.gpus | map(attribute='uuid') | join(',')]
          - pool.servers | map(attribute='claims') == [[], [], []]
          - pool.servers | map(attribute='free_gpus') == [2, 2, 2]
