---
argument_specs:
  main:
    short_description: Search pitfalls, notes, datasets and backups, and register the hits as search_result
    description:
      - Runs M(gpupool.core.search_info) once, and prints the verdict and each hit's workaround.
    examples: |
      - name: Search the pool's memory
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.search
            search_query: CUDA out of memory
    options:
      search_query:
        description: An error, some lines of a log, or a question.
        type: str
        required: true
      search_server:
        description: Prefer what is known about this server.
        type: str
      search_limit:
        description: The most hits to show.
        type: int
        default: 5
