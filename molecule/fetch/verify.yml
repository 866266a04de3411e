---
- name: Verify the model
  hosts: one
  gather_facts: false
  tasks:
    - name: It is whole, in the shared area and on record
      vars:
        path: "{{ lab_host.home }}/shared/models/tiny/weights.bin"
      ansible.builtin.assert:
        that:
          - lookup('ansible.builtin.file', path, rstrip=false) | hash('sha256') == lab.sha256
          - gpupool_datasets | map(attribute='name') == ['tiny']
