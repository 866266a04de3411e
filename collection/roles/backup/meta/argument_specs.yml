---
argument_specs:
  main:
    short_description: Save work as the server's timer decides, and register the copy as backup_result
    description:
      - Saves output, logs and configuration through M(gpupool.core.backup), and in a server's last hour everything.
    examples: |
      - name: Save the work on a server
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.backup
            vars:
              backup_summary: First results on digits
    options:
      backup_server:
        description: The server whose work is saved. In a play on the pool, each host unless given.
        type: str
      backup_run:
        description: The request id of a run whose job has ended.
        type: str
      backup_workspace:
        description: The workspace's path; that of the workspace role unless given. With none, every workspace.
        type: str
      backup_scope:
        description: V(outputs), V(evacuation), or V(auto) for the timer to decide.
        type: str
        choices: [auto, outputs, evacuation]
        default: auto
      backup_to:
        description: A target, a server or V(controller), in place of the usual choice.
        type: str
      backup_dest:
        description: The folder on the controller that holds backups.
        type: str
      backup_summary:
        description: What it holds, for the index.
        type: str
      backup_purpose:
        description: What the work was for, for the index.
        type: str
