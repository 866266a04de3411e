---
- name: Record the pitfall # noqa: run-once[task]
  gpupool.core.pitfall:
    title: "{{ pitfall_title }}"
    description: "{{ pitfall_description }}"
    workaround: "{{ pitfall_workaround }}"
    severity: "{{ pitfall_severity }}"
    server: "{{ pitfall_server }}"
    tags: "{{ pitfall_tags or none }}"
  run_once: true
  register: pitfall_result
