---
- name: Claim GPUs # noqa: run-once[task]
  gpupool.core.claim:
    among: "{{ ansible_play_hosts if claim_elect | bool else none }}"
    task: "{{ claim_task }}"
    server: "{{ claim_server }}"
    gpus: "{{ claim_gpus }}"
    whole: "{{ claim_whole }}"
    duration: "{{ claim_duration }}"
    share: "{{ claim_share }}"
    start: "{{ claim_start }}"
    wait: "{{ claim_wait }}"
    wait_for: "{{ claim_wait_for }}"
    stop_when_overdue: "{{ claim_stop_when_overdue }}"
    gpu_model: "{{ claim_gpu_model }}"
    min_gpu_memory: "{{ claim_min_gpu_memory }}"
    min_ram: "{{ claim_min_ram }}"
    min_cores: "{{ claim_min_cores }}"
    min_disk: "{{ claim_min_disk }}"
    tags: "{{ claim_tags }}"
    datasets: "{{ claim_datasets }}"
    run: "{{ claim_run }}"
  run_once: "{{ claim_elect | bool }}"
  register: claim_result
