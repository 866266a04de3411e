---
- name: Cancel the job # noqa: run-once[task]
  gpupool.core.job:
    state: cancelled
    request_id: "{{ cancel_job }}"
    force: "{{ cancel_force }}"
  run_once: true
  register: cancel_result
