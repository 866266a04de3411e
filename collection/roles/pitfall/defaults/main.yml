---
pitfall_severity:
pitfall_server:
pitfall_tags: []
