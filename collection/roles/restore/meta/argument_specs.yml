---
argument_specs:
  main:
    short_description: Restore a backup on each host, and register that as restore_result
    description:
      - Copies a backup to each of the play's hosts through M(gpupool.core.backup), and checks every file's hash.
    examples: |
      - name: Bring a run's newest backup to another server
        hosts: lab2
        gather_facts: false
        roles:
          - role: gpupool.core.restore
            vars:
              restore_id: digits-2
              restore_dest: ~/restored
    options:
      restore_server:
        description: The server to restore to. In a play on the pool, each host unless given.
        type: str
      restore_id:
        description: The id of a backup, or of a run for its newest one.
        type: str
      restore_dest:
        description: A folder on the host; by default its projects folder or its shared area.
        type: str
