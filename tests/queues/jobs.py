"""Jobs submitted from the test's own process, which is quicker than the command and lets a test step in."""

from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import watch

NOTE_RUN = 'echo "$GPUPOOL_RUN" >> "$HOME/ran"'
UNTIL_GO = 'until [ -e "$HOME/go" ]; do sleep 0.1; done'


def spooled(user):
    return [path.name for path in (user.home / ".local/share/gpupool/spool").glob("*/*")]


def ends_unseen(user, job):
    """Waits on the host alone, so the memory still has the job as running."""
    watch(user.context(), job, None, lambda: False)


def queued(user, name, line=NOTE_RUN, **options):
    return submit(user.context(), JobRequest(wrap=line, request_id=name, **options))[0]


def ran(host):
    return (host.home / "ran").read_text().split()
