---
- name: Watch the temperature
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.alert
      alert_name: heat
      alert_conditions: [gpu_temperature]
      alert_above: 85
      alert_hold: 0s
      alert_urls: "{{ lab.webhook }}"
