---
alert_state: present
alert_conditions: [all]
alert_urls: ""
alert_url_variables: []
alert_url_files: []
alert_above: ""
alert_below: ""
alert_hold: ""
alert_servers: []
alert_tags: []
