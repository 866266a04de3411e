---
power_wait: ""
power_within: 15m
power_backup: auto
power_confirm: false
power_force: false
