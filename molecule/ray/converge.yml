---
- name: Form a cluster
  hosts: all
  gather_facts: false
  roles:
    - role: gpupool.core.ray
      ray_cpus: "{{ lab.cpus }}"
      ray_object_store: "{{ lab.object_store }}"
