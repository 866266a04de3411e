---
# Real ticks on a real host, under a simulated clock.
scenario:
  name: report
