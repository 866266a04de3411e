---
limits_confirm: false
limits_force: false
