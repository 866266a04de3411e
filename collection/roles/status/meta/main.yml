---
galaxy_info:
  author: The gpupool maintainers
  description: Show the servers with their free GPUs, timers and claims, and register them as status_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
