---
- name: Verify the job
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the jobs
      gpupool.core.job_info:
      register: listed

    - name: Read the first
      gpupool.core.job_info:
        request_id: "{{ listed.jobs[0].id }}"
      register: found

    - name: Probe the pool
      gpupool.core.server_info:
      register: pool

    - name: One job ran once, on its queue's server, and was saved and released
      ansible.builtin.assert:
        that:
          - listed.jobs | map(attribute='state') == ['succeeded']
          - found.job.server == 'lab2'
          - lookup('ansible.builtin.file', found.job.backup.location ~ '/output/starts').splitlines() == found.job.gpus
          - pool.servers | map(attribute='free_gpus') == [2, 2]
