---
# The roles below get only values that were validated as this role's, and validating again would cost a task each.
- name: Open the run # noqa: run-once[task]
  gpupool.core.run:
    request_id: "{{ experiment_request_id }}"
    name: "{{ experiment_name }}"
    command: "{{ experiment_command }}"
    backup_to: "{{ experiment_backup_to }}"
    backup_dest: "{{ experiment_backup_dest }}"
    backup_every: "{{ experiment_backup_every }}"
    backup_keep: "{{ experiment_backup_keep }}"
    resume_from: "{{ experiment_resume_from }}"
    among: "{{ ansible_play_hosts }}"
  run_once: true
  register: experiment_run

- name: Elect a server
  ansible.builtin.import_role:
    name: gpupool.core.claim
    rolespec_validate: false
  vars:
    claim_elect: true
    claim_server: "{{ experiment_server }}"
    claim_task: "{{ experiment_run.name }}"
    claim_run: "{{ experiment_run.id }}"
    claim_datasets: "{{ [experiment_datasets, experiment_models] | flatten }}"
    claim_gpus: "{{ experiment_gpus }}"
    claim_whole: "{{ experiment_whole }}"
    claim_duration: "{{ experiment_duration }}"
    claim_gpu_model: "{{ experiment_gpu_model }}"
    claim_min_gpu_memory: "{{ experiment_min_gpu_memory }}"
    claim_min_ram: "{{ experiment_min_ram }}"
    claim_min_cores: "{{ experiment_min_cores }}"
    claim_min_disk: "{{ experiment_min_disk }}"
    claim_stop_when_overdue: "{{ experiment_stop_when_overdue }}"
    claim_tags: "{{ experiment_tags }}"
  when: not experiment_run.launched

# Not `meta: end_role`, which skips only as far as the end of the next nested role.
- name: Go on with the chosen server alone
  ansible.builtin.include_tasks: on_chosen_host.yml
  when: inventory_hostname == experiment_chosen
