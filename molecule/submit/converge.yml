---
- name: Make the queue
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Send its jobs to the second server
      gpupool.core.queue:
        name: night
        servers: [lab2]

- name: Submit a job, and wait for it
  ansible.builtin.import_playbook: gpupool.core.submit
