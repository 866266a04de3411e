---
galaxy_info:
  author: The gpupool maintainers
  description: Give a claim more time, and register it as extend_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
