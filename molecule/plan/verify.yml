---
- name: Verify the claims
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Each task has one, where it fits
      ansible.builtin.assert:
        that:
          - hostvars.free.gpupool_claims | map(attribute='task') == ['train']
          - hostvars.busy.gpupool_claims | map(attribute='task') == ['evaluate']
          - hostvars.busy.gpupool_claims[0].gpus == lab.hosts.busy.gpus[1:]
