---
argument_specs:
  main:
    short_description: Submit a job once for the play, and register it as submit_result
    description:
      - Queues the job through M(gpupool.core.job). It starts when it fits, and a request id starts at most one job.
    examples: |
      - name: Queue a job for any server, and wait for it
        hosts: all
        gather_facts: false
        roles:
          - role: gpupool.core.submit
            vars:
              submit_request_id: digits-3
              submit_src: digits
              submit_command: python train.py
              submit_time_limit: 6h
              submit_wait: true
    options:
      submit_command:
        description: A list of words, or a string that is split without a shell.
        type: raw
      submit_request_id:
        description: The job's id; made from the name, the server and the command unless given.
        type: str
      submit_previous:
        description: Run this ended job again, with its own options, under a new submit_request_id.
        type: str
      submit_wait:
        description: Wait for its end, save its output, and diagnose a failure.
        type: bool
        default: false
      submit_wait_for:
        description: Fail after waiting this long. The job goes on.
        type: str
      submit_follow:
        description: Print the log while waiting.
        type: bool
        default: true
      submit_allow_failure:
        description: Do not fail when the job fails.
        type: bool
        default: false
      submit_server:
        description: A server or Ray cluster, or any. The default is the host of a play that has one, and else any.
        type: str
      submit_claim:
        description: Run on the GPUs of this claim of yours.
        type: str
      submit_env:
        description: Names of the controller's environment variables to forward.
        type: list
        elements: str
        default: []
      submit_variables:
        description: More variables for the job.
        type: dict
        default: {}
      submit_wrap:
        description: A shell line, in place of a command.
        type: str
      submit_name:
        description: The job's name. The default is its script's.
        type: str
      submit_queue:
        description: The queue to wait in. A new job's default is V(default).
        type: str
      submit_priority:
        description: From -1000 to 1000; higher goes first. A new job's default is 0.
        type: raw
      submit_hold:
        description: Keep it waiting. V(false) releases a held job.
        type: raw
      submit_after:
        description: Start once these jobs have succeeded.
        type: list
        elements: str
        default: []
      submit_gpus:
        description: How many GPUs, or 0. The default on a plain server is one.
        type: raw
      submit_whole:
        description: Take the whole server.
        type: bool
        default: false
      submit_share:
        description: This much of one GPU's memory, such as V(10GB).
        type: str
      submit_duration:
        description: How long its claim lasts, such as V(90m).
        type: str
      submit_time_limit:
        description: Stop it after this long, such as V(2h).
        type: str
      submit_gpu_model:
        description: Only GPUs whose name contains this.
        type: str
      submit_min_gpu_memory:
        description: Only GPUs with at least this much memory, such as V(40GB).
        type: str
      submit_min_ram:
        description: Only servers with at least this much RAM.
        type: str
      submit_min_cores:
        description: Only servers with at least this many cores.
        type: raw
      submit_min_disk:
        description: Only servers with at least this much free disk.
        type: str
      submit_max_ram:
        description: The most RAM that the job may use, such as 64GB.
        type: str
      submit_max_cores:
        description: The most CPU time that the job may use, in cores.
        type: raw
      submit_confine_gpus:
        description: Deny the job every card that it has not claimed.
        type: bool
        default: false
      submit_tags:
        description: Only servers with these tags.
        type: list
        elements: str
        default: []
      submit_datasets:
        description: Datasets to link into its workspace.
        type: list
        elements: str
        default: []
      submit_models:
        description: Models to link into its workspace.
        type: list
        elements: str
        default: []
      submit_src:
        description: Its source, on the controller. A relative path is looked for beside the playbook first.
        type: str
      submit_exclude:
        description: Patterns to leave out of the source.
        type: list
        elements: str
        default: []
      submit_cwd:
        description: Where it starts. The default is the workspace's C(src).
        type: str
      submit_literal:
        description: Translate no shared path among its words.
        type: bool
        default: false
      submit_requirements:
        description: Requirement files, on the controller.
        type: list
        elements: str
        default: []
      submit_packages:
        description: One requirement, or a list of them.
        type: raw
        default: []
      submit_extras:
        description: Extras of the source's own project.
        type: list
        elements: str
        default: []
      submit_conda_packages:
        description: One conda package, or a list of them.
        type: raw
        default: []
      submit_environment:
        description: A named environment, or the folder of your own on the host.
        type: str
      submit_installer:
        description: What installs the missing packages.
        type: str
        choices: [auto, pip, uv]
        default: auto
      submit_on_conflict:
        description: What to do where an installed version does not fit.
        type: str
        choices: [fail, replace, isolate]
        default: fail
      submit_record:
        description: Keep a log of its resource use with its output.
        type: bool
        default: false
      submit_partition:
        description: Slurm's partition.
        type: str
      submit_sbatch_options:
        description: One more option for sbatch, such as V(--qos=long), or a list of them.
        type: raw
        default: []
      submit_backup_to:
        description: The backup target or folder for its output.
        type: str
      submit_backup_every:
        description: Also save its output this often while it runs.
        type: str
      submit_backup_keep:
        description: How many of those interim backups to keep.
        type: int
        default: 3
