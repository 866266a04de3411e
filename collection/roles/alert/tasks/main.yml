---
- name: Add or remove the rule
  gpupool.core.alert:
    name: "{{ alert_name }}"
    state: "{{ alert_state }}"
    conditions: "{{ alert_conditions }}"
    urls: "{{ alert_urls }}"
    url_variables: "{{ alert_url_variables }}"
    url_files: "{{ alert_url_files }}"
    above: "{{ alert_above }}"
    below: "{{ alert_below }}"
    hold: "{{ alert_hold }}"
    servers: "{{ alert_servers }}"
    tags: "{{ alert_tags }}"
  register: alert_result
