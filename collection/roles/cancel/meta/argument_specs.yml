---
argument_specs:
  main:
    short_description: Stop a job or take it out of its queue, and register it as cancel_result
    description:
      - Runs M(gpupool.core.job) once, with C(state=cancelled). The job's output stays on its server.
    examples: |
      - name: Cancel a job
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.submit
            submit_request_id: not-needed
            submit_server: lab1
            submit_command: sleep 600
            submit_hold: true
          - role: gpupool.core.cancel
            cancel_job: not-needed
    options:
      cancel_job:
        description: The job's or run's id.
        type: str
        required: true
      cancel_force:
        description: Cancel another agent's job.
        type: bool
        default: false
