---
argument_specs:
  main:
    short_description: Release a claim
    description:
      - Gives the GPUs back through M(gpupool.core.claim). It stops no process, and a claim that is gone is no error.
    examples: |
      - name: Give back the GPUs of the sweep
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.release
            vars:
              release_task: sweep
    options:
      release_claim:
        description: The claim's id, or the task of a claim of yours. After the claim role, its claim unless given.
        type: str
      release_task:
        description: The claim's task, where its id is not known.
        type: str
      release_force:
        description: Release another agent's claim, or one whose job still runs.
        type: bool
        default: false
