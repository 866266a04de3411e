---
report_since: 30d
report_until: yesterday
report_servers: []
report_holders: []
report_by: []
report_dest: ""
report_mode: "0644"
report_metrics_dest: ""
