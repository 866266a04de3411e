---
galaxy_info:
  author: The gpupool maintainers
  description: Lock down or unlock the play's servers, and register lockdown_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
