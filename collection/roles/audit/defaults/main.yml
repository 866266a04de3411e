---
audit_head: ""
audit_export_to: ""
