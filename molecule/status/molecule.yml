---
# One server has a busy GPU, and the other is down.
scenario:
  name: status
