---
# Three of four GPUs are free, and the batch fits in only one way.
scenario:
  name: plan
