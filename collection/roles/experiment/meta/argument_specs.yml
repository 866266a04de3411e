---
argument_specs:
  main:
    short_description: Elect a host, claim, set up, run, back up and release; the result is experiment_result
    description:
      - Elects one of the play's hosts, so C(--limit) narrows the choice, and fails if none fits or the job fails.
      - Repeating a request id resumes the run, or returns its result unchanged.
    examples: |
      - name: Train on the best free A100, and keep the output
        hosts: all
        gather_facts: false
        roles:
          - role: gpupool.core.experiment
            vars:
              experiment_name: digits
              experiment_request_id: digits-2
              experiment_src: digits
              experiment_packages: [scikit-learn]
              experiment_command: python train.py
              experiment_gpu_model: a100
              experiment_duration: 2h
    options:
      experiment_name:
        description: The run's name; needed unless a run is picked up again.
        type: str
      experiment_command:
        description: A list of words, or a string that is split without a shell.
        type: raw
      experiment_request_id:
        description: Repeating an id resumes the run or returns its result; a fresh one unless given.
        type: str
      experiment_server:
        description: The server to use; the best of the play's hosts unless given.
        type: str
      experiment_gpus:
        description: How many GPUs; one unless given.
        type: int
      experiment_whole:
        description: Take the whole server.
        type: bool
        default: false
      experiment_duration:
        description: The claim's countdown, such as V(90m); no limit unless given.
        type: raw
      experiment_gpu_model:
        description: Words of the GPU's name, such as V(a100).
        type: str
      experiment_min_gpu_memory:
        description: The least memory of one card, such as V(40GB).
        type: raw
      experiment_min_ram:
        description: The least RAM.
        type: raw
      experiment_min_cores:
        description: The least number of CPU cores.
        type: float
      experiment_tags:
        description: Tags that the server must all have.
        type: list
        elements: str
        default: []
      experiment_src:
        description: A folder on the controller to sync.
        type: str
      experiment_exclude:
        description: More patterns to leave out of the sync.
        type: list
        elements: str
        default: []
      experiment_datasets:
        description: Datasets to link.
        type: list
        elements: str
        default: []
      experiment_models:
        description: Models to link.
        type: list
        elements: str
        default: []
      experiment_packages:
        description: A list of requirements.
        type: raw
        default: []
      experiment_requirements:
        description: C(requirements.txt) or C(pyproject.toml) files on the controller.
        type: list
        elements: str
        default: []
      experiment_extras:
        description: Optional dependency groups of the C(pyproject.toml).
        type: list
        elements: str
        default: []
      experiment_conda_packages:
        description: A list of conda specs.
        type: raw
        default: []
      experiment_installer:
        description: What installs Python packages.
        type: str
        choices: [auto, pip, uv]
        default: auto
      experiment_on_conflict:
        description: What to do when an installed package would have to change.
        type: str
        choices: [fail, replace, isolate]
        default: fail
      experiment_environment:
        description: A named environment.
        type: str
      experiment_env:
        description: Names of the controller's environment variables to forward.
        type: list
        elements: str
        default: []
      experiment_variables:
        description: More variables for the job.
        type: dict
        default: {}
      experiment_detach:
        description: Return once the job has started.
        type: bool
        default: false
      experiment_follow:
        description: Print the log while waiting.
        type: bool
        default: true
      experiment_backup_dest:
        description: The folder on the controller that holds backups.
        type: str
      experiment_backup_to:
        description: The target or server that backups go to, in place of the default target.
        type: str
      experiment_backup_every:
        description: Back the job up at this interval while it runs, such as V(30m).
        type: raw
      experiment_backup_keep:
        description: How many of those backups are kept.
        type: int
        default: 3
      experiment_backup_scope:
        description: V(outputs) leaves out the evacuation that follows a run in its server's last hour.
        type: str
        default: auto
      experiment_resume_from:
        description: A backup, or a run for its newest one, to go on from.
        type: str
      experiment_min_disk:
        description: The free disk space that the server must have.
        type: raw
      experiment_stop_when_overdue:
        description: Let C(tick) stop the job when its duration is over.
        type: bool
        default: false
  step_wait:
    short_description: Wait for a detached run, and fail if its job does
    description:
      - Follows the log until the job ends. It is a step of the workflow for AWX, and runs on C(localhost).
    options: &the_run
      experiment_request_id:
        description: The run's request id.
        type: str
        required: true
  step_backup:
    short_description: Back up a run whose job has ended
    description:
      - Saves its output and logs, whether or not the job succeeded. It is a step of the workflow for AWX, and runs on C(localhost).
    options: *the_run
  step_release:
    short_description: Release a run's claim
    description:
      - Fails, and stops nothing, if the job still runs. It is a step of the workflow for AWX, and runs on C(localhost).
    options: *the_run
  step_report:
    short_description: Fail unless a run succeeded and is backed up
    description:
      - Prints its result, with what the pool knows about a failure. It is a step of the workflow for AWX, and runs on C(localhost).
    options: *the_run
