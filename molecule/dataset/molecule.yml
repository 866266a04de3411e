---
# A folder that is already on the host.
scenario:
  name: dataset
