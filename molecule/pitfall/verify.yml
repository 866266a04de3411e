---
- name: Verify the pitfall
  hosts: one
  gather_facts: false
  tasks:
    - name: Search for the error
      ansible.builtin.import_role:
        name: gpupool.core.search

    - name: It is on the server's record once, and is the answer
      ansible.builtin.assert:
        that:
          - gpupool_pitfalls | length == 1
          - search_result.verdict == 'match'
          - search_result.hits[0].workaround == 'Set num_workers to 0'
