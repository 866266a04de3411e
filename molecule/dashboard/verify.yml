---
- name: Verify the dashboard
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Find it, without starting it
      gpupool.core.dashboard:
        port: "{{ dashboard_port }}"
        token_file: "{{ dashboard_token_file }}"
      check_mode: true
      register: found
      failed_when: found is failed or found is changed

    - name: It shows the pool to who has the token
      ansible.builtin.uri:
        url: "{{ found.url }}api/pool"
        headers:
          Authorization: Bearer {{ lookup('ansible.builtin.file', dashboard_token_file) }}
      register: shown
      until: shown.json.board.servers | default([]) | map(attribute='name') == ['one']
      retries: 60
      delay: 1

    - name: Stop it
      ansible.builtin.import_role:
        name: gpupool.core.dashboard
      vars:
        dashboard_state: stopped

    - name: Its port is closed
      ansible.builtin.wait_for:
        port: "{{ found.url | urlsplit('port') }}"
        state: stopped
        timeout: 30
