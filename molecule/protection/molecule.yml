---
# One server expires, and the other does not.
scenario:
  name: protection
