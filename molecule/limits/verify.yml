---
- name: Verify the limits
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take 200 MiB as each account
      ansible.builtin.command:
        argv: "{{ lab.hosts.box.ssh_as[item] + [lab.takes_200_mib | map('quote') | join(' ')] }}"
      loop: [bob, eve]
      register: tried
      changed_when: false
      failed_when: false

    - name: List the limits
      gpupool.core.limit_info:
      register: listed

    - name: Only bob is stopped
      ansible.builtin.assert:
        that:
          - tried.results | rejectattr('rc', '==', 0) | map(attribute='item') == ['bob']
          - listed.limits | selectattr('user', '==', 'bob') | map(attribute='limit') == [100]
          - listed.limits | selectattr('scope', '==', 'each_job') | map(attribute='limit') == [1]
