---
claim_elect: false
claim_server:
claim_gpus:
claim_whole: false
claim_share:
claim_duration:
claim_start:
claim_wait: false
claim_wait_for:
claim_stop_when_overdue: false
claim_gpu_model:
claim_min_gpu_memory:
claim_min_ram:
claim_min_cores:
claim_min_disk:
claim_tags: []
claim_datasets: []
claim_run:
