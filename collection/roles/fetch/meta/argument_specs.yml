---
argument_specs:
  main:
    short_description: Get a dataset or model onto a server, and register the outcome as fetch_result
    description:
      - Takes it from a peer or a backup if the pool has it, and else downloads it, through M(gpupool.core.fetch).
    examples: |
      - name: Get a model onto a server
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.fetch
            vars:
              fetch_name: minilm
              fetch_kind: model
              fetch_source: hf://sentence-transformers/all-MiniLM-L6-v2
    options:
      fetch_server:
        description: The server to get it onto. In a play on the pool, each host unless given.
        type: str
      fetch_name:
        description: Its name on the server.
        type: str
        required: true
      fetch_source:
        description: A URL, hf://, modelscope://, github://, a path on the controller, or a name in the pool.
        type: str
      fetch_kind:
        description: Either dataset or model; what the pool says unless given, else dataset.
        type: str
      fetch_sha256:
        description: The hash that its one file must have.
        type: str
      fetch_include:
        description: Patterns that choose among the files of a hub or release.
        type: list
        elements: str
        default: []
      fetch_replace:
        description: If the name holds something else, delete that once the new content is whole.
        type: bool
        default: false
      fetch_refresh:
        description: Fetch anew from the source and replace, whatever the pool has.
        type: bool
        default: false
