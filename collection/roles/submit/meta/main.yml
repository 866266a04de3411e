---
galaxy_info:
  author: The gpupool maintainers
  description: Submit a job once for the play, and register it as submit_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
