---
- name: Read the run
  gpupool.core.run_info:
    request_id: "{{ experiment_request_id }}"
  register: experiment_report

# This is refused while the job runs: its lease then ends with it.
- name: Release
  ansible.builtin.import_role:
    name: gpupool.core.release
  vars:
    release_claim: "{{ experiment_result.claim_id }}"
  when: experiment_result.claim_id is not none
