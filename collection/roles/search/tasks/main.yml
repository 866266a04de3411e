---
- name: Search the memory # noqa: run-once[task]
  gpupool.core.search_info:
    query: "{{ search_query }}"
    server: "{{ search_server }}"
    limit: "{{ search_limit }}"
  run_once: true
  register: search_result

- name: Show the hits # noqa: run-once[task]
  ansible.builtin.debug:
    msg:
      verdict: "{{ search_result.verdict }}"
      hits: "{{ search_result.hits | map(attribute='title') | zip(search_result.hits | map(attribute='workaround')) | map('join', ': ') }}"
  run_once: true
