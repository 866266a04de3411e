---
galaxy_info:
  author: The gpupool maintainers
  description: Collect the play's servers' logins and reboots, check the audit log, and register audit_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
