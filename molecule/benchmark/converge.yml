---
- name: Measure the cards
  hosts: box
  gather_facts: false
  roles:
    - role: gpupool.core.benchmark
