---
- name: Check that the play's hosts say where the job may go
  ansible.builtin.assert:
    that: ansible_play_hosts_all | length == 1 or not groups['all'] | difference(ansible_play_hosts_all)
    fail_msg: >-
      A job waits for one server or for any, and this play has only some of the pool's.
      Limit it to one, or set submit_server (any, with submit_tags or submit_queue to narrow it).
    quiet: true
  when: not (submit_server or submit_claim)

- name: Submit the job
  gpupool.core.job:
    state: submitted
    server: "{{ submit_server or ('any' if ansible_play_hosts_all | length > 1 else none) }}"
    command: "{{ submit_command }}"
    request_id: "{{ submit_request_id }}"
    claim: "{{ submit_claim }}"
    env: "{{ submit_env }}"
    variables: "{{ submit_variables }}"
    wrap: "{{ submit_wrap }}"
    name: "{{ submit_name }}"
    queue: "{{ submit_queue }}"
    priority: "{{ submit_priority }}"
    hold: "{{ submit_hold }}"
    after: "{{ submit_after }}"
    gpus: "{{ submit_gpus }}"
    whole: "{{ submit_whole }}"
    share: "{{ submit_share }}"
    duration: "{{ submit_duration }}"
    time_limit: "{{ submit_time_limit }}"
    gpu_model: "{{ submit_gpu_model }}"
    min_gpu_memory: "{{ submit_min_gpu_memory }}"
    min_ram: "{{ submit_min_ram }}"
    min_cores: "{{ submit_min_cores }}"
    min_disk: "{{ submit_min_disk }}"
    max_ram: "{{ submit_max_ram }}"
    max_cores: "{{ submit_max_cores }}"
    confine_gpus: "{{ submit_confine_gpus }}"
    tags: "{{ submit_tags }}"
    datasets: "{{ submit_datasets }}"
    models: "{{ submit_models }}"
    src: "{{ submit_src }}"
    exclude: "{{ submit_exclude }}"
    cwd: "{{ submit_cwd }}"
    literal: "{{ submit_literal }}"
    requirements: "{{ submit_requirements }}"
    packages: "{{ submit_packages }}"
    extras: "{{ submit_extras }}"
    conda_packages: "{{ submit_conda_packages }}"
    environment: "{{ submit_environment }}"
    installer: "{{ submit_installer }}"
    on_conflict: "{{ submit_on_conflict }}"
    record: "{{ submit_record }}"
    partition: "{{ submit_partition }}"
    sbatch_options: "{{ submit_sbatch_options }}"
    backup_to: "{{ submit_backup_to }}"
    backup_every: "{{ submit_backup_every }}"
    backup_keep: "{{ submit_backup_keep }}"
  register: submit_sent
