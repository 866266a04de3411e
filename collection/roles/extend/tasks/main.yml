---
- name: Extend the claim # noqa: run-once[task]
  gpupool.core.claim:
    state: extended
    id: "{{ extend_claim }}"
    duration: "{{ extend_duration }}"
    force: "{{ extend_force }}"
  run_once: true
  register: extend_result
