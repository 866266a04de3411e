---
- name: Verify the timer
  hosts: one
  gather_facts: false
  vars:
    entries: "{{ lookup('ansible.builtin.file', lab_host.home ~ '/crontab').splitlines() }}"
  tasks:
    - name: One entry was added
      ansible.builtin.assert:
        that:
          - entries | length == 2
          - entries[1].startswith('*/10 * * * * ')

    - name: Run it as cron would
      ansible.builtin.command:
        argv: [env, -i, /bin/sh, -c, "{{ entries[1].split(none, 5)[5] }}"]
      changed_when: true

    - name: Read its log
      gpupool.core.timer_info:
      register: timer

    - name: Remove it
      ansible.builtin.import_role:
        name: gpupool.core.timer
      vars:
        timer_state: absent

    - name: It ticked, and the account's own entry is all that is left
      ansible.builtin.assert:
        that:
          - timer.log_tail | last is search('nothing to do')
          - entries == ['0 3 * * * date']
