---
access_state: present
access_key: ""
access_expires: ""
