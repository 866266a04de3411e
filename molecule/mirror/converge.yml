---
- name: Record a mirror
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.mirror
      mirror_name: near
      mirror_url: "{{ lab.mirror }}"
      mirror_origin: "{{ lab.origin }}"
