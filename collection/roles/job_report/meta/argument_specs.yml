---
argument_specs:
  main:
    short_description: Show the latest jobs, or one job with the end of its log, and register that as job_report_result
    description:
      - Runs M(gpupool.core.job_info) once, and prints what it found.
    examples: |
      - name: Show jobs
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.job_report
            job_report_last: 10
    options:
      job_report_id:
        description: The job or run to show; a list of the latest unless given.
        type: str
      job_report_lines:
        description: How many lines of its log to show.
        type: int
        default: 50
      job_report_last:
        description: How many jobs the list has.
        type: int
        default: 20
