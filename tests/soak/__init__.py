"""Many agents at work while faults strike, and a checker of their history. docs/soak.md describes it."""
