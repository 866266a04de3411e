---
- name: Borrow a disk
  hosts: near
  gather_facts: false
  roles:
    - role: gpupool.core.disk
      disk_path: "{{ lab_host.home }}/scratch"
      disk_peer: far
      disk_folder: "{{ lab.hosts.far.home }}/lent"
