---
- name: Verify the files
  hosts: localhost
  gather_facts: false
  tasks:
    # Not in converge: each reading has its own time and load, so the file does change.
    - name: Write the metrics
      ansible.builtin.import_role:
        name: gpupool.core.report
      vars:
        report_metrics_dest: "{{ scratch }}/pool.prom"

    - name: They have the half hour, its cost and the server
      vars:
        rows: "{{ lookup('ansible.builtin.file', scratch ~ '/usage.csv').splitlines() | map('split', ',') }}"
        usage: "{{ dict(rows[0] | zip(rows[1])) }}"
      ansible.builtin.assert:
        that:
          - usage.name == 'molecule'
          - usage.claimed_gpu_hours | float | round(2) == 0.5
          - usage.cost | float | round(2) == 1
          - lookup('ansible.builtin.file', scratch ~ '/pool.prom') is search('server="one"')
