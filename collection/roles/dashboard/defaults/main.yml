---
dashboard_state: started
dashboard_port: 8642
dashboard_every: 10s
dashboard_token_file:
dashboard_program:
