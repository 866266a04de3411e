---
# Shows every GPU by process, user and task. Variables: top_servers, top_tags, top_user, top_marked
- name: See who uses the pool's GPUs
  # Not the pool's hosts: a server that is down is shown too.
  hosts: localhost
  gather_facts: false
  vars:
    # The inventory plugin sets these on the pool's servers alone.
    every_host: "{{ ([inventory_hostname] + groups['all']) | map('extract', hostvars) }}"
    gpupool_memory: "{{ every_host | map(attribute='gpupool_memory', default='') | select | first | default('') }}"
    gpupool_agent: "{{ every_host | map(attribute='gpupool_agent', default='') | select | first | default('') }}"
  tasks:
    - name: Look at the pool
      gpupool.core.usage_info:
        servers: "{{ top_servers | default([]) }}"
        tags: "{{ top_tags | default([]) }}"
        user: "{{ top_user | default('') }}"
        marked: "{{ top_marked | default(false) }}"
      register: top_result

    - name: Show the GPUs
      ansible.builtin.debug:
        msg:
          totals: "{{ top_result.totals }}"
          users: "{{ top_result.users }}"
          servers: "{{ dict(top_result.servers | map(attribute='name') | zip(top_result.servers | map(attribute='gpus'))) }}"
          errors: "{{ top_result.servers | selectattr('error') | items2dict('name', 'error') }}"
