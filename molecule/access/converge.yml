---
- name: Let a guest in
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.access
      access_name: guest
      access_key: "{{ lab.guest_key }}"
      access_expires: 4h
