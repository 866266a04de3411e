---
- name: Verify the claim
  hosts: one
  gather_facts: false
  tasks:
    - name: It stands, with no countdown
      ansible.builtin.assert:
        that:
          - gpupool_claims | map(attribute='id') == [lab.claim]
          - gpupool_claims[0].task_remaining_minutes is none
