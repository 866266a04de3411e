---
- name: Plan and claim a batch
  hosts: all
  gather_facts: false
  roles:
    - role: gpupool.core.plan
      plan_claim: true
      plan_tasks:
        - {name: evaluate, gpus: 1, duration: 1h}
        - {name: train, gpus: 2, duration: 2h}
