---
galaxy_info:
  author: The gpupool maintainers
  description: Measure the GPUs of the play's servers, and register benchmark_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
