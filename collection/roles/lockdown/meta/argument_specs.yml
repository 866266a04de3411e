---
argument_specs:
  main:
    short_description: Lock down or unlock the play's servers, and register lockdown_result
    description:
      - Closes the GPUs to all but root and blocks new claims, through M(gpupool.core.lockdown). It stops nothing.
      - It needs root, and the file C(/etc/gpupool/lockdown-consent), which the host's operator writes by hand.
    examples: |
      - name: Hold the lent machine
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.lockdown
            vars:
              lockdown_reason: The loan has ended
              lockdown_confirm: true

      - name: Give it back
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.lockdown
            vars:
              lockdown_state: absent
    options:
      lockdown_state:
        description: With absent it unlocks. A lockdown needs the consent file that the host's operator writes by hand.
        type: str
        choices: [present, absent]
        default: present
      lockdown_reason:
        description: Shown at login and to whoever is refused a claim.
        type: str
        default: ""
      lockdown_confirm:
        description: Go ahead with a lockdown. Without it, the role fails and says what it would lock.
        type: bool
        default: false
      lockdown_force:
        description: Go ahead although a server has claims, jobs or busy GPUs. This is audited.
        type: bool
        default: false
