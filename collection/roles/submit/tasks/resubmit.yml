---
- name: Resubmit the job
  gpupool.core.job:
    state: resubmitted
    previous: "{{ submit_previous }}"
    request_id: "{{ submit_request_id }}"
    command: "{{ submit_command }}"
    wrap: "{{ submit_wrap }}"
    server: "{{ submit_server }}"
    src: "{{ submit_src }}"
    env: "{{ submit_env }}"
    variables: "{{ submit_variables }}"
  register: submit_sent
