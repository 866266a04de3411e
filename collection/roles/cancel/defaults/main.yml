---
cancel_force: false
