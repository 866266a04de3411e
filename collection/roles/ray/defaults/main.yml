---
ray_name: ray
ray_state: present
ray_claims: []
ray_task:
ray_environment:
ray_packages: []
ray_requirements: []
ray_node_addresses: {}
ray_cpus:
ray_object_store:
ray_server:
ray_address:
ray_token_file:
ray_force: false
