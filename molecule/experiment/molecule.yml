---
provisioner:
  inventory:
    group_vars:
      all:
        experiment_name: pinned
        experiment_request_id: once
        experiment_gpus: 2
        # It appends, so that a second start would show.
        experiment_command: [sh, -c, 'printenv CUDA_VISIBLE_DEVICES | tee -a "$$GPUPOOL_OUTPUT/starts"']
ansible:
  executor:
    args:
      # Without the limit, lab1 would be elected. It applies to every step, so it has to name localhost.
      ansible_playbook: ["--limit=localhost,lab2,lab3"]
scenario:
  test_sequence: [create, check, verify verify_untouched.yml, converge, idempotence, verify, destroy]
