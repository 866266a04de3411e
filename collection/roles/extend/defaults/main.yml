---
extend_force: false
