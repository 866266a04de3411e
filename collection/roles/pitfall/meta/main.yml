---
galaxy_info:
  author: The gpupool maintainers
  description: Record a problem and its workaround, and register it as pitfall_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
