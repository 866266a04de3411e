---
galaxy_info:
  author: The gpupool maintainers
  description: Start or stop the dashboard on the controller, and register it as dashboard_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
