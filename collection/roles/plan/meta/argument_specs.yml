---
argument_specs:
  main:
    short_description: Assign a batch of tasks to servers, and register the plan as plan_result
    description:
      - Plans once over the whole pool, through M(gpupool.core.plan). Nothing is claimed without O(plan_claim).
    examples: |
      - name: See where a training and its sweep would go
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.plan
            vars:
              plan_tasks:
                - {name: train, gpus: 4, duration: 12h}
                - {name: search, count: 3, duration: 2h}
    options:
      plan_tasks:
        description: The tasks, as M(gpupool.core.plan) takes them. Give this or O(plan_src).
        type: raw
      plan_src:
        description: A YAML or JSON file of tasks, on the controller.
        type: str
      plan_claim:
        description: Claim the result, all of it or none.
        type: bool
        default: false
      plan_partial:
        description: Claim the tasks that fit even if others do not.
        type: bool
        default: false
      plan_cached:
        description: Plan on what was last seen, and contact no host.
        type: bool
        default: false
      plan_max_age:
        description: How old an observation may be with O(plan_cached); ten minutes unless given.
        type: raw
      plan_explain:
        description: The tasks, or V(all), for which every server's reason is given even in a big plan.
        type: list
        elements: str
        default: []
