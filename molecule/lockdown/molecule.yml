---
# The host has its own system, and its GPU devices are stand-ins.
scenario:
  name: lockdown
