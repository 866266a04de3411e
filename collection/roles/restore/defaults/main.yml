---
restore_server:
restore_id:
restore_dest:
