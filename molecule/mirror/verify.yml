---
- name: Verify the mirror
  hosts: one
  gather_facts: false
  tasks:
    - name: Download what the origin does not have
      gpupool.core.fetch:
        name: tiny
        source: "{{ lab.origin }}/weights.bin"
        sha256: "{{ lab.sha256 }}"
      register: fetched

    - name: It came from the mirror
      ansible.builtin.assert:
        that: fetched.routes == ['mirror near']
