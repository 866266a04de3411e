---
argument_specs:
  main:
    short_description: Keep the proxies that carry SSH, and register which reach which server as proxy_result
    description:
      - Adds, removes and imports proxies through M(gpupool.core.proxy), then times each way to each server.
    examples: |
      - name: Add the office's proxy, and see what it reaches
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.proxy
            vars:
              proxy_list:
                - name: office
                  url: http://ada@proxy.example.org:3128
                  password_env: OFFICE_PROXY_PASSWORD
    options:
      proxy_list:
        description: Proxies, each with the name, url, password_env and state of gpupool.core.proxy.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: Its name.
            type: str
            required: true
          url:
            description: socks5://[USER@]HOST:PORT or http://[USER@]HOST:PORT.
            type: str
          password_env:
            description: The variable on the controller that holds its password.
            type: str
          state:
            description: Whether the pool has it.
            type: str
            choices: [present, absent]
            default: present
      proxy_files:
        description: Clash files or lists of URIs to import, on the controller.
        type: list
        elements: str
        default: []
      proxy_check:
        description: Time each way to each server.
        type: bool
        default: true
      proxy_servers:
        description: The servers to check; all that are enabled unless given.
        type: list
        elements: str
        default: []
