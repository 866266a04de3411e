---
- name: Verify the release
  hosts: one
  gather_facts: false
  tasks:
    - name: Its GPU is free on the host, and the other claim stands
      ansible.builtin.assert:
        that:
          - gpupool_claims | map(attribute='task') == ['going on']
          - gpupool_gpus | map(attribute='free') == [true, false]
