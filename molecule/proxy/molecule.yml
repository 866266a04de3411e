---
# A real SOCKS proxy is the only way through a firewall.
scenario:
  name: proxy
