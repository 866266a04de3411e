---
# What the scenarios share. Run them with `make molecule`.
prerun: false
ansible:
  cfg:
    defaults:
      # Molecule turns this off, and the pool's pinned keys are part of what is tested.
      host_key_checking: true
      # Lab hosts share this machine's account, whose real home Ansible would otherwise use.
      remote_tmp: ${MOLECULE_EPHEMERAL_DIRECTORY}/remote-tmp
    inventory:
      any_unparsed_is_failed: true
  env:
    GPUPOOL_AGENT: molecule
    GPUPOOL_MEMORY: ${MOLECULE_EPHEMERAL_DIRECTORY}/memory
    GPUPOOL_BACKUPS: ${MOLECULE_EPHEMERAL_DIRECTORY}/backups
    no_proxy: 127.0.0.1
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
provisioner:
  inventory:
    group_vars:
      all:
        scratch: ${MOLECULE_EPHEMERAL_DIRECTORY}
        checkout: ${MOLECULE_PROJECT_DIRECTORY}
        # The create step adds `lab` to the inventory: its hosts, and what tests/scenarios set up for the scenario.
        lab_host: "{{ lab.hosts[inventory_hostname] }}"
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
