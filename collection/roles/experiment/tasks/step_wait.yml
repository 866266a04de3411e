---
- name: Wait for the job
  gpupool.core.job:
    state: finished
    request_id: "{{ experiment_request_id }}"
    follow: "{{ experiment_follow }}"
