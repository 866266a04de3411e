---
- name: Verify what is shown
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Look again
      ansible.builtin.import_role:
        name: gpupool.core.status

    - name: It is what the hosts have
      vars:
        servers: "{{ dict(status_result.servers | map(attribute='name') | zip(status_result.servers)) }}"
      ansible.builtin.assert:
        that:
          - servers.busy.gpus | map(attribute='uuid') == lab.hosts.busy.gpus
          - servers.busy.gpus | map(attribute='free') == [false, true]
          - not servers.down.online
