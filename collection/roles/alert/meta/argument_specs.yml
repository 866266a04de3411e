---
argument_specs:
  main:
    short_description: Add or remove an alert rule, and register alert_result
    description:
      - States one whole rule through M(gpupool.core.alert). Each tick checks it, and sends through Apprise.
    examples: |
      - name: Tell the lab's chat of a hot card
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.alert
            vars:
              alert_name: heat
              alert_conditions: [gpu_temperature]
              alert_above: 85
              alert_urls: "{{ vault_chat_url }}"
    options:
      alert_name:
        description: The rule's name.
        type: str
        required: true
      alert_state:
        description: Whether the rule exists.
        type: str
        choices: [present, absent]
        default: present
      alert_conditions:
        description: What to watch, as for the module gpupool.core.alert.
        type: list
        elements: str
        default: [all]
      alert_urls:
        description: An Apprise URL, or a list of them.
        type: raw
        default: ""
      alert_url_variables:
        description: Environment variables of the tick that each hold one URL.
        type: list
        elements: str
        default: []
      alert_url_files:
        description: Files on the tick's machine that each hold one URL.
        type: list
        elements: str
        default: []
      alert_above:
        description: For gpu_temperature, degrees Celsius.
        type: raw
        default: ""
      alert_below:
        description: For low_disk a size or percentage, and for server_expiring a duration.
        type: raw
        default: ""
      alert_hold:
        description: How long a condition must last before it fires.
        type: raw
        default: ""
      alert_servers:
        description: Only these servers.
        type: list
        elements: str
        default: []
      alert_tags:
        description: Only the servers that have all of these tags.
        type: list
        elements: str
        default: []
