---
# The host downloads from a real web server on loopback.
scenario:
  name: fetch
