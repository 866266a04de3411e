---
- name: Restore the backup
  gpupool.core.backup:
    state: restored
    id: "{{ restore_id }}"
    to_server: "{{ restore_server or gpupool_server | default(inventory_hostname) }}"
    dest: "{{ restore_dest }}"
  register: restore_result
