---
provisioner:
  inventory:
    group_vars:
      all:
        submit_queue: night
        submit_wait: true
        # It appends, so that a second start would show.
        submit_wrap: printenv CUDA_VISIBLE_DEVICES >> "$$GPUPOOL_OUTPUT/starts"
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
