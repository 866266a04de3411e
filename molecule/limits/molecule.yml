---
# The kernel's own cgroups, on a host with its own system.
scenario:
  name: limits
