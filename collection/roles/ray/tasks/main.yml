---
- name: Form, attach or take down the Ray cluster # noqa: run-once[task]
  gpupool.core.ray_cluster:
    name: "{{ ray_name }}"
    state: "{{ ray_state }}"
    claims: "{{ ray_claims }}"
    among: "{{ ansible_play_hosts }}"
    task: "{{ ray_task }}"
    environment: "{{ ray_environment }}"
    packages: "{{ ray_packages }}"
    requirements: "{{ ray_requirements }}"
    node_addresses: "{{ ray_node_addresses }}"
    cpus: "{{ ray_cpus }}"
    object_store: "{{ ray_object_store }}"
    server: "{{ ray_server }}"
    address: "{{ ray_address }}"
    token_file: "{{ ray_token_file }}"
    force: "{{ ray_force }}"
  run_once: true
  register: ray_result
