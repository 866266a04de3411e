---
- name: Keep a claim
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.extend
      extend_claim: "{{ lab.claim }}"
      extend_duration: none
