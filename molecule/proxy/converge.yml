---
- name: Add a proxy
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.proxy
      proxy_list:
        - {name: way, url: "{{ lab.proxy }}"}
