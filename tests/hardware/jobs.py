from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import follow_metrics
from tests.user import eventually


def variables_of_job(user, server, *flags):
    """Runs a job to its end, and returns its environment."""
    job = user.json("job", "submit", server, *flags, "--", "env")
    user.gpupool("job", "wait", job["id"])
    return parse_variables(user.gpupool("job", "logs", job["id"]).stdout)


def parse_variables(listing):
    return dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)


def start_job(user, server, *flags, command=("sleep", "600")):
    job = user.json("job", "submit", server, *flags, "--", *command)
    return eventually(lambda: (shown := user.json("job", "show", job["id"]))["pid"] and shown)


def sample_with_gpus(user, job):
    return next(each for each in follow_metrics(user.context(), job["id"]) if each.gpus)
