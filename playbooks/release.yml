---
# Its variables are those of the role: ansible-doc -t role gpupool.core.release
- name: Release a claim
  # On a server the role would look for the claim on that server alone.
  hosts: localhost
  gather_facts: false
  vars:
    # The inventory plugin sets these on the pool's servers alone.
    every_host: "{{ ([inventory_hostname] + groups['all']) | map('extract', hostvars) }}"
    gpupool_memory: "{{ every_host | map(attribute='gpupool_memory', default='') | select | first | default('') }}"
    gpupool_agent: "{{ every_host | map(attribute='gpupool_agent', default='') | select | first | default('') }}"
  roles:
    - gpupool.core.release
