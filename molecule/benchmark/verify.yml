---
- name: Verify the results
  hosts: box
  gather_facts: false
  tasks:
    - name: List them
      gpupool.core.benchmark_info:
      register: measured

    - name: Each card has one, and is free again
      ansible.builtin.assert:
        that:
          - measured.cards | map(attribute='uuid') | sort == lab_host.gpus | sort
          - measured.cards | map(attribute='tflops') | max | round == lab.tflops
          - gpupool_free_gpus == 2
