---
- name: Fetch the dataset or model
  gpupool.core.fetch:
    server: "{{ fetch_server }}"
    name: "{{ fetch_name }}"
    source: "{{ fetch_source }}"
    kind: "{{ fetch_kind }}"
    sha256: "{{ fetch_sha256 }}"
    include: "{{ fetch_include }}"
    replace: "{{ fetch_replace }}"
    refresh: "{{ fetch_refresh }}"
  register: fetch_result
