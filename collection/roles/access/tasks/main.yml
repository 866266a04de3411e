---
- name: Grant or revoke the key
  gpupool.core.access:
    name: "{{ access_name }}"
    state: "{{ access_state }}"
    key: "{{ access_key }}"
    expires: "{{ access_expires }}"
  register: access_result
