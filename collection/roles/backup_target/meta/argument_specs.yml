---
argument_specs:
  main:
    short_description: Name a place that backups go to, and register it as backup_target_result
    description:
      - Records the place once for the play, through M(gpupool.core.backup_target). What is not given stays.
    examples: |
      - name: Send backups to a server with a big disk
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.backup_target
            vars:
              backup_target_name: archive
              backup_target_peer: lab2
              backup_target_is_default: true
    options:
      backup_target_name:
        description: Its name.
        type: str
      backup_target_state:
        description: V(absent) forgets it.
        type: str
      backup_target_rclone:
        description: A folder of an rclone remote.
        type: str
      backup_target_mount:
        description: A folder on a drive that servers have mounted.
        type: str
      backup_target_peer:
        description: A server of the pool.
        type: str
      backup_target_folder:
        description: A folder on the controller, or on the peer.
        type: str
      backup_target_is_default:
        description: Whether backups of outputs go there.
        type: raw
      backup_target_lend_config:
        description: Whether hosts are handed the controller's credentials for the remote.
        type: raw
