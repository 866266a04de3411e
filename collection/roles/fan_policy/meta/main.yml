---
galaxy_info:
  author: The gpupool maintainers
  description: Set or reset the fan policy of the play's servers, and register fan_policy_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
