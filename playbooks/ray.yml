---
# Choose the servers with --limit. The variables are those of the role: ansible-doc -t role gpupool.core.ray
- name: Form a Ray cluster on your claims
  # Ansible would pass over a play without hosts and report success.
  hosts: >-
    {{ 'all' if groups['all']
       else undef(hint='The inventory has no servers. Pass the pool with -i pool.gpupool.yml') }}
  gather_facts: false
  roles:
    - gpupool.core.ray
