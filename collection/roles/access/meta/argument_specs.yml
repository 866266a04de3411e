---
argument_specs:
  main:
    short_description: Grant or revoke a guest's key on the play's servers, and register access_result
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
