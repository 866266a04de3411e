---
# A claim has run out, by the host's real clock.
scenario:
  name: tick
