---
argument_specs:
  main:
    short_description: Run a command on claimed GPUs, and register it as job_result
    description:
      - Starts the command at once in the claim's workspace, through M(gpupool.core.job), and waits for its end.
      - For a job that waits in a queue, use the role submit.
    examples: |
      - name: Claim, sync, run and release, step by step
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.claim
            vars:
              claim_task: evaluate
          - role: gpupool.core.workspace
            vars:
              workspace_src: digits
          - role: gpupool.core.job
            vars:
              job_command: python train.py --epochs 1
          - role: gpupool.core.release
    options:
      job_command:
        description: A list of words, or a string that is split without a shell.
        type: raw
        required: true
      job_claim:
        description: The claim's id; that of the claim role unless given.
        type: str
      job_request_id:
        description: The job's id; made from the claim and the command unless given.
        type: str
      job_env:
        description: Names of the controller's environment variables to forward.
        type: list
        elements: str
        default: []
      job_variables:
        description: More variables for the job.
        type: dict
        default: {}
      job_detach:
        description: Return once the job has started.
        type: bool
        default: false
      job_follow:
        description: Print the log while waiting.
        type: bool
        default: true
      job_python_env:
        description: The environment; that of the python_env role unless given.
        type: dict
      job_allow_failure:
        description: Do not fail when the job fails.
        type: bool
        default: false
