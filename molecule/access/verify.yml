---
- name: Verify the grant
  hosts: one
  gather_facts: false
  tasks:
    - name: The guest gets in, by one key that expires
      ansible.builtin.assert:
        that:
          - lookup('ansible.builtin.pipe', lab.guest_ssh | map('quote') | join(' ') ~ ' echo in') == 'in'
          - lookup('ansible.builtin.file', lab_host.home ~ '/.ssh/authorized_keys').count('expiry-time=') == 1

    - name: Revoke it
      ansible.builtin.import_role:
        name: gpupool.core.access
      vars:
        access_name: guest
        access_state: absent

    - name: The guest is refused
      ansible.builtin.command:
        argv: "{{ lab.guest_ssh + ['true'] }}"
      delegate_to: localhost
      register: refused
      changed_when: false
      failed_when: "'Permission denied' not in refused.stderr"
