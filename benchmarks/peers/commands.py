"""Short commands, from the start of their process to its end, beside a play that does nothing."""

from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import release
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from tests.lab import Lab, scratch_folder
from tests.user import User

from .plays import EMPTY_PLAY, empty_play
from .rows import Contender, Row, in_turns

HOSTS = 4
GPUS = 4
MOST = 0.4
ERROR = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


def small_pool(folder, lab):
    """With the starter pitfalls, and a teammate's claim on each host."""
    user = User(folder / "user")
    # An installed gpupool has its bytecode, as Ansible has.
    user.env.pop("PYTHONDONTWRITEBYTECODE", None)
    for number in range(1, HOSTS + 1):
        user.enrol(lab.host(f"lab{number}", GPUS))
        user.gpupool("claim", f"lab{number}", "--task", "training", "--for", "6h", "--agent", "teammate")
    user.gpupool("pitfall", "import", "--starter")
    return user


def commands(user, hosts):
    context = user.context()

    def held():
        return context.state().all(Claim, agent=user.agent, state="active")

    def claimed(ended):
        (taken,) = held()
        assert f"Claimed {taken.id} on lab1" in ended.stdout and taken.gpus[0] in hosts["lab1"].gpus.uuids
        release(context, taken.id)

    def released(ended):
        assert ended.stdout.startswith("Released") and not held()

    def found(ended):
        assert ended.stdout.startswith("This is known:") and "out of memory" in ended.stdout.splitlines()[2].lower()

    def shown(ended):
        assert all(f"{name}:{index}" in ended.stdout for name in hosts for index in range(GPUS))
        assert ended.stdout.count("teammate: training") == HOSTS

    return {
        "`claim SERVER`": Contender(lambda: user.gpupool("claim", "lab1", "--task", "trial", "--for", "1h"), claimed),
        "`release`": Contender(
            lambda: user.gpupool("release", "trial"), released, lambda: claim(context, ClaimRequest("trial", "lab1"))
        ),
        "`search`": Contender(lambda: user.gpupool("search", ERROR), found),
        "`status --cached`": Contender(lambda: user.gpupool("status", "--cached"), shown),
    }


def rows(rounds):
    with scratch_folder() as folder, Lab(folder) as lab:
        user = small_pool(folder, lab)
        timed = commands(user, lab.hosts)
        play, *times = in_turns([empty_play(user), *timed.values()], rounds)
    return [Row(work, seconds, EMPTY_PLAY, play, MOST) for work, seconds in zip(timed, times, strict=True)]
