---
provisioner:
  inventory:
    group_vars:
      all:
        lab_size: 2
        submit_queue: night
        submit_wait: true
        # It appends, so that a second start would show.
        submit_wrap: printenv CUDA_VISIBLE_DEVICES >> "$$GPUPOOL_OUTPUT/starts"
ansible:
  playbooks:
    prepare: ../shared/enrol.yml
scenario:
  test_sequence: [create, prepare, check, converge, idempotence, verify, destroy]
