---
# The variables are those of the role: ansible-doc -t role gpupool.core.audit
- name: Collect logins and reboots, and check the audit log
  hosts: "{{ audit_hosts | default('all') }}"
  gather_facts: false
  roles:
    - gpupool.core.audit
  tasks:
    - name: Show what could not be read
      ansible.builtin.debug:
        var: audit_collected.unreadable
      when: audit_collected.unreadable | length > 0

    - name: Show the head to note elsewhere  # noqa: run-once[task]
      ansible.builtin.debug:
        var: audit_result.verification.head
      run_once: true
