# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.job; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: job
short_description: Submit, wait for, resubmit or cancel a job, or run one on claimed GPUs
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A job is detached, pinned to its GPUs, and survives a dropped connection. A request id starts at most one job.
  - >-
    V(submitted) queues the job, and starts it if it fits. On a job that still waits it sets O(queue), O(priority)
    and O(hold) where they are given; no other option changes a job that exists.
  - >-
    V(finished) and V(started) wait for the submitted job that O(request_id) names, and V(finished) then saves its
    output. Given a O(claim) and a O(command) instead, they start it at once in the claim's workspace.
  - V(resubmitted) syncs the source of the O(previous) job, and runs it again in its workspace with its options.
  - V(cancelled) ends a job with every process that it started, or takes it out of its queue.
notes:
  - >-
    V(resubmitted) takes O(previous), O(command), O(wrap), O(server), O(src), O(env) and O(variables). V(finished) and
    V(started) take O(claim), O(command), O(env), O(variables), O(python_env), O(follow), O(allow_failure) and
    O(wait_for). V(cancelled) takes O(grace) and O(force). The rest are for V(submitted). An option of another state
    is an error.
  - >-
    Submitted jobs are reached, and any job is cancelled, with the pool's own OpenSSH login and not with the task's
    connection, so C(become) and C(ansible_user) do not apply.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: How far the job is to have come.
    type: str
    choices: [finished, started, submitted, resubmitted, cancelled]
    default: finished
  server:
    description: >-
      A server or Ray cluster, or V(any) to let the pool choose. The default is the task's own server, and any server
      from a host outside the pool, such as localhost. A resubmitted job's default is where it ran.
    type: str
  claim:
    description: The id of a claim of yours whose GPUs it runs on. For V(finished) and V(started) it needs a workspace.
    type: str
  command:
    description: A list of words, or a string that is split without a shell.
    type: raw
  request_id:
    description:
      - The job's id. For V(resubmitted) it is the new job's, and required.
      - >-
        For V(submitted) the default is made from the agent, O(name), the server, O(claim) and the command, so jobs
        that differ only in other options need their own names.
      - For a job that is started at once it is the claim's run, or else made from the claim and the command.
    type: str
  env:
    description: Names of the controller's environment variables to forward. Their values are not recorded.
    type: list
    elements: str
    default: []
  variables:
    description: More variables for the job. They are not recorded either.
    type: dict
    default: {}
  python_env:
    description: The registered result of M(gpupool.core.python_env). The default is the login's usual environment.
    type: dict
  follow:
    description: Print the log while waiting.
    type: bool
    default: false
  allow_failure:
    description: Do not fail the task when the job fails.
    type: bool
    default: false
  wait_for:
    description: Fail after waiting this long for a submitted job, such as V(2h). The job goes on.
    type: str
  previous:
    description: The id of the ended job to run again.
    type: str
  grace:
    description: Seconds between TERM and KILL.
    type: float
    default: 10
  force:
    description: Cancel another agent's job. This is audited.
    type: bool
    default: false
  wrap:
    description: A shell line, in place of a command.
    type: str
  name:
    description: The job's name. The default is its script's.
    type: str
  queue:
    description: The queue to wait in. A new job's default is V(default).
    type: str
  priority:
    description: From -1000 to 1000; higher goes first. A new job's default is 0.
    type: int
  hold:
    description: Keep it waiting. V(false) releases a held job.
    type: bool
  after:
    description: Start once these jobs have succeeded.
    type: list
    elements: str
    default: []
  gpus:
    description: How many GPUs, or 0. The default on a plain server is one.
    type: int
  whole:
    description: Take the whole server.
    type: bool
    default: false
  share:
    description: This much of one GPU's memory, such as V(10GB).
    type: str
  duration:
    description: How long its claim lasts, such as V(90m).
    type: str
  time_limit:
    description: Stop it after this long, such as V(2h).
    type: str
  gpu_model:
    description: Only GPUs whose name contains this.
    type: str
  min_gpu_memory:
    description: Only GPUs with at least this much memory, such as V(40GB).
    type: str
  min_ram:
    description: Only servers with at least this much RAM.
    type: str
  min_cores:
    description: Only servers with at least this many cores.
    type: float
  min_disk:
    description: Only servers with at least this much free disk.
    type: str
  max_ram:
    description:
      - The most RAM that the job may use, such as V(64GB). Where its server limits each job, the lower applies.
      - The result's C(limits) say whether the host enforces it, or it is only watched.
    type: str
  max_cores:
    description: The most CPU time that the job may use, in cores; enforced or watched like O(max_ram).
    type: float
  confine_gpus:
    description: Deny the job every card that it has not claimed. That takes a root login.
    type: bool
    default: false
  tags:
    description: Only servers with these tags.
    type: list
    elements: str
    default: []
  datasets:
    description: Datasets to link into its workspace.
    type: list
    elements: str
    default: []
  models:
    description: Models to link into its workspace.
    type: list
    elements: str
    default: []
  src:
    description: Its source, on the controller. A relative path is looked for beside the playbook first.
    type: str
  exclude:
    description: Patterns to leave out of the source.
    type: list
    elements: str
    default: []
  cwd:
    description: Where it starts. The default is the workspace's C(src).
    type: str
  literal:
    description: Translate no shared path among its words.
    type: bool
    default: false
  requirements:
    description: Requirement files, on the controller.
    type: list
    elements: str
    default: []
  packages:
    description: One requirement, or a list of them.
    type: raw
    default: []
  extras:
    description: Extras of the source's own project.
    type: list
    elements: str
    default: []
  conda_packages:
    description: One conda package, or a list of them.
    type: raw
    default: []
  environment:
    description: A named environment, or the folder of your own on the host.
    type: str
  installer:
    description: What installs the missing packages.
    type: str
    choices: [auto, pip, uv]
    default: auto
  on_conflict:
    description: What to do where an installed version does not fit.
    type: str
    choices: [fail, replace, isolate]
    default: fail
  record:
    description: Keep a log of its resource use with its output.
    type: bool
    default: false
  partition:
    description: Slurm's partition.
    type: str
  sbatch_options:
    description: One more option for sbatch, such as V(--qos=long), or a list of them.
    type: raw
    default: []
  backup_to:
    description: The backup target or folder for its output.
    type: str
  backup_every:
    description: Also save its output this often while it runs.
    type: str
  backup_keep:
    description: How many of those interim backups to keep.
    type: int
    default: 3
"""

EXAMPLES = """
- name: Submit to any server
  gpupool.core.job:
    state: submitted
    server: any
    request_id: bert-1
    src: bert
    command: [python, train.py]
    env: [HF_TOKEN]
    gpus: 2
    time_limit: 6h

- name: Wait for it, and save its output
  gpupool.core.job:
    request_id: bert-1
    follow: true
    allow_failure: true
  register: trained

- name: If it failed, run it again without loader processes
  gpupool.core.job:
    state: resubmitted
    previous: bert-1
    request_id: bert-2
    command: [python, train.py, --workers, 0]
  when: trained.state == 'failed'

- name: Start a service on this server
  gpupool.core.job:
    state: submitted
    request_id: serve-1
    src: bert
    command: python serve.py

- name: Cancel a job
  gpupool.core.job:
    state: cancelled
    request_id: bert-2
"""

RETURN = """
id:
  description: The request id.
  type: str
  returned: success
state:
  description: One of V(pending), V(running), V(succeeded), V(failed), V(cancelled), V(lost) and V(unknown).
  type: str
  returned: success
exit_code:
  description: The job's exit code; 128 + N after signal N.
  type: int
  returned: success
reason:
  description: Why it waits, or why it ended as it did.
  type: str
  returned: success
summary:
  description: Its state in a sentence.
  type: str
  returned: for a submitted job
stdout:
  description: The last 4 KiB of its output.
  type: str
  returned: after waiting
stderr:
  description: The last 4 KiB of its errors.
  type: str
  returned: after waiting
suggestions:
  description: Pitfalls and notes that match the log of a failed job, like the hits of M(gpupool.core.search_info).
  type: list
  elements: dict
  returned: success
limits:
  description: Each limit on RAM, CPU or GPUs, with its C(resource), C(limit), C(enforced), C(mode), C(by) and C(why).
  type: list
  elements: dict
  returned: for a submitted job
request_id:
  description: The same as RV(id).
  type: str
  returned: success
cause:
  description: V(out_of_memory), V(time_limit), V(set_up) or V(dependency) where one of these ended it; else null.
  type: str
  returned: success
name:
  description: The job's name.
  type: str
  returned: success
agent:
  description: Whose job it is.
  type: str
  returned: success
command:
  description: The words that it runs.
  type: list
  elements: str
  returned: success
server:
  description: Where it runs, or null until that is settled.
  type: str
  returned: success
claim_id:
  description: The claim that holds its GPUs.
  type: str
  returned: success
gpus:
  description: Their UUIDs.
  type: list
  elements: str
  returned: success
workspace:
  description: The job's workspace on the host.
  type: str
  returned: success
pid:
  description: Its process there.
  type: int
  returned: success
installed:
  description: The packages that were installed for it.
  type: list
  elements: str
  returned: success
started_at:
  description: When it started, or null.
  type: str
  returned: success
ended_at:
  description: When it ended, or null.
  type: str
  returned: success
backup:
  description: The copy of its output, with the C(id) and C(location) of M(gpupool.core.backup); null until it is saved.
  type: dict
  returned: success
backup_id:
  description: The id of RV(backup).
  type: str
  returned: for a submitted job
submitted_at:
  description: When it was submitted.
  type: str
  returned: for a submitted job
queue:
  description: Its queue.
  type: str
  returned: for a submitted job
priority:
  description: Its priority there.
  type: int
  returned: for a submitted job
held:
  description: Whether it is kept waiting.
  type: bool
  returned: for a submitted job
after:
  description: The jobs that must succeed first.
  type: list
  elements: str
  returned: for a submitted job
position:
  description: Its place among all waiting jobs, from 1; null once it has left the queue.
  type: int
  returned: for a submitted job
engine:
  description: V(plain), V(ray) or V(slurm).
  type: str
  returned: for a submitted job
engine_id:
  description: Its id in Ray or Slurm.
  type: str
  returned: for a submitted job
cluster:
  description: Its Ray cluster, or null.
  type: str
  returned: for a submitted job
cwd:
  description: Where it starts, if not in the workspace's C(src).
  type: str
  returned: for a submitted job
local_workspace:
  description: Its workspace as the controller sees it, if that is under a shared path.
  type: str
  returned: for a submitted job
variables:
  description: The names of the variables that it was given.
  type: list
  elements: str
  returned: for a submitted job
time_limit_seconds:
  description: How long it may run, or null.
  type: float
  returned: for a submitted job
versions:
  description: The versions of Python, torch, CUDA and the driver.
  type: dict
  returned: for a job that was started at once
is_unprotected:
  description: Whether its server expires with nothing in place to save the work.
  type: bool
  returned: for a job that was started at once
"""
