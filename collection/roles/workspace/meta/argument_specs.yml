---
argument_specs:
  main:
    short_description: Set up a workspace, and register it as workspace_result
    description:
      - Makes C(src), C(output) and C(logs) through M(gpupool.core.workspace), and copies the source files that differ.
    examples: |
      - name: Sync the project, with its data linked
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.workspace
            vars:
              workspace_name: digits
              workspace_src: digits
              workspace_datasets: [mnist]
    options:
      workspace_name:
        description: The first part of the folder's name; the claim's task unless given.
        type: str
      workspace_claim:
        description: The claim's id; that of the claim role unless given.
        type: str
      workspace_src:
        description: A folder on the controller to sync.
        type: str
      workspace_exclude:
        description: More patterns to leave out of the sync.
        type: list
        elements: str
        default: []
      workspace_datasets:
        description: Datasets to link.
        type: list
        elements: str
        default: []
      workspace_models:
        description: Models to link.
        type: list
        elements: str
        default: []
      workspace_resume_from:
        description: A backup, or a run for its newest one, that fills the workspace.
        type: str
