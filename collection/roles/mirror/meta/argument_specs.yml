---
argument_specs:
  main:
    short_description: Add or remove a mirror, with the outcome in mirror_result
    description:
      - Records it once for the play, through M(gpupool.core.mirror). Downloads and installs race it against their usual
        route.
    examples: |
      - name: Let the servers tagged china use a preset
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.mirror
            vars:
              mirror_name: ustc
              mirror_tag: china
    options:
      mirror_state:
        description: Whether it should be on record.
        type: str
        choices: [present, absent]
        default: present
      mirror_name:
        description: Its name, or without a URL a preset.
        type: str
      mirror_url:
        description: Its address.
        type: str
      mirror_kind:
        description: V(download), V(pypi) or V(conda).
        type: str
      mirror_origin:
        description: For a download mirror, the start of the addresses that it stands in for.
        type: str
      mirror_tag:
        description: Only servers with this tag use it.
        type: str
