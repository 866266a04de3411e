---
galaxy_info:
  author: The gpupool maintainers
  description: Stop a job or take it out of its queue, and register it as cancel_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
