---
galaxy_info:
  author: The gpupool maintainers
  description: Show the latest jobs, or one job with the end of its log, and register that as job_report_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
