---
fetch_server:
fetch_source:
fetch_kind:
fetch_sha256:
fetch_include: []
fetch_replace: false
fetch_refresh: false
