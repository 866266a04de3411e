---
# Its variables are those of the role: ansible-doc -t role gpupool.core.claim
- name: Claim GPUs on the best of the pool's servers
  # Ansible would pass over a play without hosts and report success.
  hosts: >-
    {{ 'all' if groups['all']
       else undef(hint='The inventory has no servers. Pass the pool with -i pool.gpupool.yml') }}
  gather_facts: false
  roles:
    - role: gpupool.core.claim
      claim_elect: true
  tasks:
    - name: Show the claim # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ claim_result.id | default('It would be') }} on {{ claim_result.server }}"
      run_once: true
