---
galaxy_info:
  author: The gpupool maintainers
  description: Form a Ray cluster on claimed servers, and register it as ray_result
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
