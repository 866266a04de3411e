---
- name: Release the GPUs
  gpupool.core.claim:
    state: absent
    id: "{{ release_claim }}"
    task: "{{ release_task }}"
    force: "{{ release_force }}"
  register: release_result
