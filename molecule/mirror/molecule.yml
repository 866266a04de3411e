---
# Two real web servers on loopback, of which only the mirror has the file.
scenario:
  name: mirror
