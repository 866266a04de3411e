---
argument_specs:
  main:
    short_description: Report GPU-hours and their cost, register report_result, and write files on the play's host
    description:
      - Reads the history through M(gpupool.core.report_info). Its files are written on the play's host.
    examples: |
      - name: Write last week's report, with charts
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.report
            vars:
              report_since: 7d
              report_dest: gpu-hours.html
    options:
      report_since:
        description: A duration before the end, or a date in UTC.
        type: raw
        default: 30d
      report_until:
        description: The last day, or today. With yesterday, the report changes once a day.
        type: raw
        default: yesterday
      report_servers:
        description: Only these servers.
        type: list
        elements: str
        default: []
      report_holders:
        description: Only the claims of these agents.
        type: list
        elements: str
        default: []
      report_by:
        description: Of agent, server, week, day, agent-week and server-week; the first three unless given.
        type: list
        elements: str
        default: []
      report_dest:
        description: A .html, .svg, .csv or .txt file to write.
        type: str
        default: ""
      report_mode:
        description: The permissions of the files.
        type: str
        default: "0644"
      report_metrics_dest:
        description: >-
          A .prom file to write the pool's present state to, for Prometheus.
          Each reading has its own time, so every run reports a change.
        type: str
        default: ""
