---
search_server:
search_limit: 5
