---
galaxy_info:
  author: The gpupool maintainers
  description: Reboot or shut down the play's servers, and register power_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
