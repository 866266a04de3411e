---
argument_specs:
  main:
    short_description: Mount a folder of a peer, and register the mount as disk_result
    description:
      - Mounts by sshfs or NFS through M(gpupool.core.disk), never over a folder that holds anything. Do not use
        C(become).
    examples: |
      - name: Borrow room from whichever peer has it
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.disk
            vars:
              disk_path: ~/scratch
              disk_size: 500GB
    options:
      disk_path:
        description: An empty or new folder on the host.
        type: str
        required: true
      disk_state:
        description: With absent, unmount it. The files stay on the peer.
        type: str
        choices: [present, absent]
        default: present
      disk_peer:
        description: The server that lends its disk; the best one with room unless given.
        type: str
      disk_folder:
        description: The folder on the peer; one under lent/ in its data root unless given.
        type: str
      disk_size:
        description: The room that must be free, such as 500GB.
        type: raw
      disk_method:
        description: sshfs unless given, or nfs, which needs root on both servers.
        type: str
      disk_read_only:
        description: With true, the peer refuses writes.
        type: raw
      disk_address:
        description: HOST or HOST:PORT at which the host reaches the peer, if not where the controller does.
        type: str
      disk_force:
        description: Accept a peer that expires too soon, or detach a mount that is in use.
        type: bool
        default: false
