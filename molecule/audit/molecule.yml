---
# A real login, on a host with its own system.
scenario:
  name: audit
