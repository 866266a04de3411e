---
provisioner:
  inventory:
    group_vars:
      all:
        dashboard_port: 0
        dashboard_token_file: "{{ scratch }}/token"
