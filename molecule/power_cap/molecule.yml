---
# The host has its own system, and its nvidia-smi is a stand-in.
scenario:
  name: power_cap
