---
- name: Verify the dataset
  hosts: one
  gather_facts: false
  tasks:
    - name: It is measured, on record and linked into the shared area
      ansible.builtin.assert:
        that:
          - gpupool_datasets | map(attribute='name') == ['corpus']
          - gpupool_datasets[0].size_bytes == 8
          - (lab_host.home ~ '/shared/datasets/corpus') | realpath == lab.corpus
