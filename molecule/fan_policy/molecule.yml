---
# The host has its own system, and its hwmon files are stand-ins.
scenario:
  name: fan_policy
