---
# Starts or stops the dashboard on this machine. Its variables: ansible-doc -t role gpupool.core.dashboard
- name: Start or stop the dashboard
  hosts: localhost
  gather_facts: false
  vars:
    # The inventory plugin sets these on the pool's servers alone.
    every_host: "{{ ([inventory_hostname] + groups['all']) | map('extract', hostvars) }}"
    gpupool_memory: "{{ every_host | map(attribute='gpupool_memory', default='') | select | first | default('') }}"
    gpupool_agent: "{{ every_host | map(attribute='gpupool_agent', default='') | select | first | default('') }}"
  roles:
    - gpupool.core.dashboard
  tasks:
    - name: Say where it is
      ansible.builtin.debug:
        msg: "Open {{ dashboard_result.url }}?token=TOKEN with the token in {{ dashboard_result.token_file }}"
      when: dashboard_result.running
