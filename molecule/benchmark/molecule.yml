---
# PyTorch is a stand-in, whose speed the lab sets.
scenario:
  name: benchmark
