---
galaxy_info:
  author: The gpupool maintainers
  description: Set or remove limits on the play's servers, and register limits_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
