---
galaxy_info:
  author: The gpupool maintainers
  description: Report GPU-hours and their cost, register report_result, and write files on the play's host
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
