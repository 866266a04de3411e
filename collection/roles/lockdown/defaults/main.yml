---
lockdown_state: present
lockdown_reason: ""
lockdown_confirm: false
lockdown_force: false
