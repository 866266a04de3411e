---
argument_specs:
  main:
    short_description: Grant or revoke a guest's key on the play's servers, and register access_result
    description:
      - Lets a guest's key into your own account until a time, through M(gpupool.core.access). It needs no root.
    examples: |
      - name: Let a colleague in for the afternoon
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.access
            vars:
              access_name: guest
              access_key: guest.pub
              access_expires: 4h
    options:
      access_name:
        description: What the grant is listed and revoked by.
        type: str
        required: true
      access_state:
        description: Whether the key is granted.
        type: str
        choices: [present, absent]
        default: present
      access_key:
        description: The guest's public key, or its file on the controller.
        type: str
        default: ""
      access_expires:
        description: A duration such as 4h, or a date.
        type: raw
        default: ""
