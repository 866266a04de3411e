---
- name: Verify the lockdown
  hosts: lent
  gather_facts: false
  vars:
    trial: "for node in {{ lab.devices | join(' ') }}; do if (: <$node) 2>/dev/null; then echo $node; fi; done"
    opened_by_bob: "{{ query('ansible.builtin.lines', (lab_host.ssh_as.bob + [trial]) | map('quote') | join(' ')) }}"
  tasks:
    - name: An ordinary account can open no GPU
      ansible.builtin.assert:
        that: opened_by_bob == []

    - name: A claim is refused, with the reason
      gpupool.core.claim:
        task: train
      register: refused
      failed_when: "'The loan has ended' not in refused.msg | default('')"

    - name: Unlock
      ansible.builtin.import_role:
        name: gpupool.core.lockdown
      vars:
        lockdown_state: absent

    - name: It can open them all again
      ansible.builtin.assert:
        that: opened_by_bob == lab.devices
