---
# A running job is cancelled, and reported on.
scenario:
  name: cancel
