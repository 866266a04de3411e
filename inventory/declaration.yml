---
# A pool declaration, for `gpupool apply declaration.yml`. `gpupool export declaration.yml` writes the
# pool back into it. A setting that is left out keeps its value; a server that is left out stays.
servers:
  rental:
    ssh: ssh -p 2222 root@203.0.113.7 # as the provider shows it
    password_env: RENTAL_PASSWORD # used once, to install a key
    profile: rented # install into its main Python
    data_root: ~/autodl-tmp
    expires: 6h # counted from the first apply; or a date, 2030-01-31 18:00
    provider: autodl
    hourly_price: 2.5

  lab:
    ssh: ssh -J gateway.example.org gpu1.example.org
    tags: [lab, infiniband]
    exclude_gpus: [0] # drives the display
    one_job_at_a_time: true # further jobs wait, however many GPUs are free
    draining: false # true lets its work finish and takes no more

  cluster:
    ssh: me@login.example.org
    engine: slurm # a login node: it takes jobs, and no claims

  workstation:
    local: true
    enabled: false

  last-months-rental:
    state: absent
