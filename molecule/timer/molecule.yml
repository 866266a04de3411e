---
# The host's crontab is a stand-in, and it has no systemd.
scenario:
  name: timer
