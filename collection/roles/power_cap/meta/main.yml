---
galaxy_info:
  author: The gpupool maintainers
  description: Set or reset the power cap of the play's GPUs, and register power_cap_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
