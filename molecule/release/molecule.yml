---
# One of an agent's two claims is given back.
scenario:
  name: release
