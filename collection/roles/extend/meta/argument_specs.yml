---
argument_specs:
  main:
    short_description: Give a claim more time, and register it as extend_result
    description:
      - Runs M(gpupool.core.claim) once, with C(state=extended).
    examples: |
      - name: Extend a claim
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.claim
            claim_server: lab1
            claim_task: long training
            claim_duration: 1h
          - role: gpupool.core.extend
            extend_claim: long training
            extend_duration: 2h
          - role: gpupool.core.release
    options:
      extend_claim:
        description: The claim's id, or the task of a claim of yours.
        type: str
        required: true
      extend_duration:
        description: The time that it is to have left from now, such as V(90m), or V(none) for no limit.
        type: raw
        required: true
      extend_force:
        description: Extend another agent's claim.
        type: bool
        default: false
