---
argument_specs:
  main:
    short_description: Register, verify, forget or find datasets, with the outcome in dataset_result
    description:
      - Keeps the memory's record of a server's data through M(gpupool.core.dataset). No file is copied or deleted.
    examples: |
      - name: Register data that is already there
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.dataset
            vars:
              dataset_name: mnist
              dataset_path: ~/data/mnist
    options:
      dataset_state:
        description: V(verified) checks what is on record, and V(scanned) registers what the server holds.
        type: str
        choices: [present, absent, verified, scanned]
        default: present
      dataset_name:
        description: Its name, which V(present) and V(absent) need.
        type: str
      dataset_path:
        description: Where it is on the host.
        type: str
      dataset_kind:
        description: Either dataset or model. The default is the recorded kind, else dataset.
        type: str
      dataset_source:
        description: Where it can be downloaded again.
        type: str
      dataset_content:
        description: With V(verified), also hash every file.
        type: bool
        default: false
      dataset_caches:
        description: With V(scanned), further Hugging Face caches.
        type: list
        elements: str
        default: []
