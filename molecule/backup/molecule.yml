---
# A target, a backup to it and a restore from it.
scenario:
  name: backup
