---
- name: Verify the protection
  hosts: rented
  gather_facts: false
  tasks:
    - name: The server that expires has a live guard, whose key the other accepts
      ansible.builtin.assert:
        that:
          - gpupool_protection == 'protected'
          - hostvars.vault.gpupool_protection is none
          - lookup('ansible.builtin.file', lab.hosts.vault.home ~ '/.ssh/authorized_keys').count('gpupool-peer:') == 1

    - name: End it
      ansible.builtin.import_role:
        name: gpupool.core.protection
      vars:
        protection_state: absent

    - name: Probe the server
      gpupool.core.server_info:
      register: pool

    - name: The guard and its key are gone
      ansible.builtin.assert:
        that:
          - pool.servers | map(attribute='protection') | select == ['unprotected']
          - "'gpupool-peer:' not in lookup('ansible.builtin.file', lab.hosts.vault.home ~ '/.ssh/authorized_keys')"
