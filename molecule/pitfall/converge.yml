---
- name: Record a pitfall
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.pitfall
      pitfall_title: DataLoader worker is killed by a bus error
      pitfall_description: "DataLoader worker is killed by signal: Bus error, since /dev/shm has only 64 MB"
      pitfall_workaround: Set num_workers to 0
      pitfall_server: one
    - role: gpupool.core.search
