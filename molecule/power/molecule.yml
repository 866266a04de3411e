---
# The host has its own system, whose `shutdown` ends only itself. A reboot is a new one each time, by design.
scenario:
  name: power
