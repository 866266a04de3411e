---
galaxy_info:
  author: The gpupool maintainers
  description: Add or remove an alert rule, and register alert_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
