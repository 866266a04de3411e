---
- name: Verify the way
  hosts: walled
  gather_facts: false
  tasks:
    - name: Try each way
      gpupool.core.proxy_info:
        check: true
      register: tried

    - name: The pool reaches the host, by the proxy
      ansible.builtin.assert:
        that:
          - gpupool_online
          - tried.reach | map(attribute='via') == ['way']

    - name: So does Ansible
      ansible.builtin.ping:
