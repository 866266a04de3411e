---
argument_specs:
  main:
    short_description: Form a Ray cluster on claimed servers, and register it as ray_result
    description:
      - Forms, attaches or takes down one cluster for the whole play, through M(gpupool.core.ray_cluster).
    examples: |
      - name: Claim a GPU on each server, and form a cluster on them
        hosts: all
        gather_facts: false
        roles:
          - role: gpupool.core.claim
            vars:
              claim_task: tuning
          - role: gpupool.core.ray
            vars:
              ray_name: tune
              ray_task: tuning
              ray_cpus: 16
              ray_object_store: 8GB
    options:
      ray_name:
        description: The name that jobs are submitted to.
        type: str
        default: ray
      ray_state:
        description: With attached, record a cluster that already runs. With absent, stop only what this role started.
        type: str
        choices: [present, attached, absent]
        default: present
      ray_claims:
        description: Your claims, the head's first; those on the play's hosts unless given.
        type: list
        elements: str
        default: []
      ray_task:
        description: Of the claims on the play's hosts, only those for this task.
        type: str
      ray_environment:
        description: The named environment that has Ray or is to get it, or the folder of your own.
        type: str
      ray_packages:
        description: Requirements that every node must meet, besides Ray.
        type: list
        elements: str
        default: []
      ray_requirements:
        description: Files of such requirements, on the controller.
        type: list
        elements: str
        default: []
      ray_node_addresses:
        description: By server, the address at which the other nodes reach it.
        type: dict
        default: {}
      ray_cpus:
        description: The CPUs that each node offers; all unless given.
        type: int
      ray_object_store:
        description: The size of each node's object store, such as 8GB.
        type: raw
      ray_server:
        description: To attach, the server that runs the head; the play's first host unless given.
        type: str
      ray_address:
        description: To attach, the dashboard as that server reaches it; port 8265 on loopback unless given.
        type: str
      ray_token_file:
        description: To attach, the file on that server that has the token.
        type: str
      ray_force:
        description: Take it down although it has jobs, is someone else's, or a node does not answer.
        type: bool
        default: false
