---
job_report_id:
job_report_lines: 50
job_report_last: 20
