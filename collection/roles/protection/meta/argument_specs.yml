---
argument_specs:
  main:
    short_description: Have each expiring host evacuate itself on time, and register that as protection_result
    description:
      - Leaves one detached process on each host that expires, through M(gpupool.core.protection), and skips the others.
    examples: |
      - name: Protect every server that expires
        hosts: all
        gather_facts: false
        roles:
          - role: gpupool.core.protection
    options:
      protection_state:
        description: V(absent) ends the protection.
        type: str
      protection_to:
        description: Targets or servers, best first.
        type: list
        elements: str
