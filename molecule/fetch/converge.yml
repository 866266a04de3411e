---
- name: Fetch a model
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.fetch
      fetch_name: tiny
      fetch_kind: model
      fetch_source: "{{ lab.origin }}/weights.bin"
      fetch_sha256: "{{ lab.sha256 }}"
