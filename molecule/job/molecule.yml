---
# The steps of the main job, each of which takes the result of the one before.
scenario:
  name: job
