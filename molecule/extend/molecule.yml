---
# The limit is lifted. A duration counts from now, so a repeat of one is a change once a minute has passed.
scenario:
  name: extend
