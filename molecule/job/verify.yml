---
- name: Verify that the roles reached every server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Every server is claimed
      ansible.builtin.assert:
        that: groups.claimed | sort == ['lab1', 'lab2']

- name: Verify each server
  hosts: all
  gather_facts: false
  tasks:
    - name: List its backups
      gpupool.core.backup_info:
        server: "{{ inventory_hostname }}"
      register: saved

    - name: Read the job's output on the host
      ansible.builtin.slurp:
        src: "{{ gpupool_claims[0].workspace }}/output/starts.jsonl"
      register: on_host

    - name: The job ran once, on the claimed GPU, with the package, and its output came back
      vars:
        output: "{{ lookup('ansible.builtin.file', saved.backups[0].location ~ '/output/starts.jsonl') }}"
        starts: "{{ output.splitlines() | map('from_json') }}"
      ansible.builtin.assert:
        that:
          - gpupool_claims | map(attribute='task') == ['report']
          - gpupool_free_gpus == 1
          - saved.backups | length == 1
          - output == on_host.content | b64decode | trim
          - starts | length == 1
          - gpupool_claims[0].gpus == [starts[0].gpus]
          - starts[0].greeter == '1.2'
          - starts[0].path.startswith(gpupool_data_root)
