---
# Real sshfs. The borrower has a mount namespace of its own.
scenario:
  name: disk
