---
# A pitfall is recorded, and searched for.
provisioner:
  inventory:
    group_vars:
      all:
        search_query: "RuntimeError: DataLoader worker (pid 4711) is killed by signal: Bus error"
