---
submit_command:
submit_request_id:
submit_previous:
submit_wait: false
submit_wait_for:
submit_follow: true
submit_allow_failure: false
submit_server:
submit_claim:
submit_env: []
submit_variables: {}
submit_wrap:
submit_name:
submit_queue:
submit_priority:
submit_hold:
submit_after: []
submit_gpus:
submit_whole: false
submit_share:
submit_duration:
submit_time_limit:
submit_gpu_model:
submit_min_gpu_memory:
submit_min_ram:
submit_min_cores:
submit_min_disk:
submit_max_ram:
submit_max_cores:
submit_confine_gpus: false
submit_tags: []
submit_datasets: []
submit_models: []
submit_src:
submit_exclude: []
submit_cwd:
submit_literal: false
submit_requirements: []
submit_packages: []
submit_extras: []
submit_conda_packages: []
submit_environment:
submit_installer: auto
submit_on_conflict: fail
submit_record: false
submit_partition:
submit_sbatch_options: []
submit_backup_to:
submit_backup_every:
submit_backup_keep: 3
