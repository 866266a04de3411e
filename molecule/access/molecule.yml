---
# sshd itself decides whether the guest gets in.
scenario:
  name: access
