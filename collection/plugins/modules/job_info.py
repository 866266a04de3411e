# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.job_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: job_info
short_description: Show one job with its log, or list jobs
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - With O(request_id) it returns that job and its log, which comes from the backup once the host is gone.
  - Without, it lists the pool's jobs, whatever host the task is on.
  - A job whose host does not answer is V(unknown), and the task succeeds. It starts no waiting job.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  request_id:
    description: The job's id.
    type: str
  tail:
    description: How many of the last lines of each stream to return. The default is 200, unless O(since) is given.
    type: int
  since:
    description: The RV(cursor) of an earlier answer, to read what follows it; V(0,0) is the start.
    type: str
  states:
    description: List only jobs in these states.
    type: list
    elements: str
    default: []
  queue:
    description: List only this queue's.
    type: str
  server:
    description: List only those of this server or Ray cluster.
    type: str
  mine:
    description: List only your own.
    type: bool
    default: false
  last:
    description: Of the closed jobs, list only the last so many.
    type: int
  cached:
    description: List them as last seen, without contacting a host.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Wait until the service says that it is ready
  gpupool.core.job_info:
    request_id: serve-1
  register: serving
  until: "'listening' in serving.stdout"
  retries: 60

- name: List your jobs that wait or run
  gpupool.core.job_info:
    mine: true
    states: [pending, running]
  register: unfinished
"""

RETURN = """
job:
  description: The job, with the fields that M(gpupool.core.job) returns for a submitted one.
  type: dict
  returned: with request_id
  contains:
    id:
      description: Its request id.
      type: str
    state:
      description: V(pending), V(running), V(succeeded), V(failed), V(cancelled), V(lost) or V(unknown).
      type: str
    exit_code:
      description: Null until it has ended.
      type: int
    reason:
      description: Why it waits, or why it ended as it did.
      type: str
    server:
      description: Where it runs.
      type: str
    workspace:
      description: Its workspace there.
      type: str
summary:
  description: Its state in a sentence.
  type: str
  returned: with request_id
stdout:
  description: Up to 1 MiB of its output. It is empty, with a warning, where the log cannot be read.
  type: str
  returned: with request_id
stderr:
  description: Up to 1 MiB of its errors.
  type: str
  returned: with request_id
cursor:
  description: How far the logs were read.
  type: str
  returned: with request_id
jobs:
  description: The ended jobs, those at work, and the waiting in their order.
  type: list
  elements: dict
  returned: without request_id
"""
