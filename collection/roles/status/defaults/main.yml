---
status_servers: []
status_gpu_model:
status_min_gpu_memory:
status_tags: []
status_cached: false
