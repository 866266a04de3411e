---
argument_specs:
  main:
    short_description: Start or stop the dashboard on the controller, and register it as dashboard_result
    description:
      - Runs C(gpupool web) in the background on the controller's loopback, through M(gpupool.core.dashboard).
    examples: |
      - name: Serve the wall screen
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.dashboard
            vars:
              dashboard_port: 8642
              dashboard_every: 30s

      - name: Stop it
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.dashboard
            vars:
              dashboard_state: stopped
    options:
      dashboard_state:
        description: Whether it runs.
        type: str
        choices: [started, stopped]
        default: started
      dashboard_port:
        description: Its port on 127.0.0.1; 0 takes a free one.
        type: int
        default: 8642
      dashboard_every:
        description: The time between probes, from 1s to 1h.
        type: raw
        default: 10s
      dashboard_token_file:
        description: The private file with its token, which is made if it is missing.
        type: str
      dashboard_program:
        description: The path of gpupool on the controller.
        type: str
