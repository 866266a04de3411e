---
# The variables are those of the role: ansible-doc -t role gpupool.core.report
- name: Report GPU-hours and their cost
  hosts: localhost
  gather_facts: false
  vars:
    # The inventory plugin sets these on the pool's servers alone.
    every_host: "{{ ([inventory_hostname] + groups['all']) | map('extract', hostvars) }}"
    gpupool_memory: "{{ every_host | map(attribute='gpupool_memory', default='') | select | first | default('') }}"
    gpupool_agent: "{{ every_host | map(attribute='gpupool_agent', default='') | select | first | default('') }}"
  roles:
    - gpupool.core.report
  tasks:
    - name: Show the report
      ansible.builtin.debug:
        msg: "{{ report_result.content.splitlines() }}"
      when: report_dest | length == 0
