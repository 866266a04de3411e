---
- name: Register a dataset
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.dataset
      dataset_name: corpus
      dataset_path: "{{ lab.corpus }}"
