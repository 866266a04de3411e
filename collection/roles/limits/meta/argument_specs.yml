---
argument_specs:
  main:
    short_description: Set or remove limits on the play's servers, and register limits_result
    description:
      - Applies each limit through M(gpupool.core.limit). One that cannot be enforced is watched, with a warning.
    examples: |
      - name: Share a server fairly
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.limits
            vars:
              limits_wanted:
                - {each_user: true, ram: 100GB, cores: 16}
                - {each_job: true, ram: 64GB}
    options:
      limits_wanted:
        description: Each is for one of user, each_user and each_job. A limit that is not listed stays.
        type: list
        elements: dict
        required: true
        options:
          state:
            description: Whether the limit is there.
            type: str
            choices: [present, absent]
          user:
            description: A Unix account.
            type: str
          each_user:
            description: For each account, apart from root and the system's.
            type: bool
          each_job:
            description: For each job.
            type: bool
          ram:
            description: A size such as 100GB, or none.
            type: raw
          cores:
            description: CPU time in cores, or none.
            type: raw
          gpus:
            description: How many GPUs at once, or none.
            type: raw
          only_gpus:
            description: The only cards that a user may open, or all.
            type: raw
      limits_confirm:
        description: Go ahead although someone now holds more than a new limit.
        type: bool
        default: false
      limits_force:
        description: Go ahead also where the server then has claims or jobs.
        type: bool
        default: false
