---
galaxy_info:
  author: The gpupool maintainers
  description: Grant or revoke a guest's key on the play's servers, and register access_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
