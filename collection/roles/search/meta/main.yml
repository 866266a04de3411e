---
galaxy_info:
  author: The gpupool maintainers
  description: Search pitfalls, notes, datasets and backups, and register the hits as search_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
