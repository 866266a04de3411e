---
argument_specs:
  main:
    short_description: Record a problem and its workaround, and register it as pitfall_result
    description:
      - Runs M(gpupool.core.pitfall) once. Recording a title again updates that pitfall.
    examples: |
      - name: Record a pitfall
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.pitfall
            pitfall_title: Loader workers die
            pitfall_description: DataLoader worker is killed by signal Bus error
            pitfall_workaround: Use fewer workers, or enlarge /dev/shm
    options:
      pitfall_title:
        description: A short name for the problem.
        type: str
        required: true
      pitfall_description:
        description: What happens, best with the text of the error.
        type: str
        required: true
      pitfall_workaround:
        description: What solved it.
        type: str
        required: true
      pitfall_severity:
        description: One of critical, warning and info. A new pitfall is a warning unless given.
        type: str
      pitfall_server:
        description: The server that it concerns; the whole pool unless given.
        type: str
      pitfall_tags:
        description: Words to find it by.
        type: list
        elements: str
        default: []
