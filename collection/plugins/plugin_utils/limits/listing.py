"""The limits as they stand on the servers now, with what is used of each."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ...module_utils import limit_job_place, limit_users
from ...module_utils.errors import PoolError
from ..admin.root import root_if_possible
from ..admin.targets import select_servers
from ..context import Context
from ..jobs.metrics import metrics
from ..memory.records import Enforcement, Run, Server
from ..memory.tables import Tables
from ..parallel import side_by_side
from ..status.report import pool_status
from ..status.views import ServerStatus
from .of_jobs import ON_ENGINE, standings
from .records import EACH_JOB, Limit, given, limits_on, users_for_host
from .survey import UNASKED, Survey, read_survey, row, user_rows
from .views import ON_HOST, LimitsResult, LimitView, standing

_MOST_AT_ONCE = 32


def list_limits(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> LimitsResult:
    """On every server unless told. One that does not answer gives a warning, and nothing on it counts as enforced."""
    state = context.state()
    servers = select_servers(context, names, tags) if names or tags else state.all(Server)
    limited = with_limits(state)
    wanted = [server.name for server in servers if server.id in limited]
    return look(context, state, pool_status(context, wanted).servers if wanted else [], keep_up=False)


def with_limits(state: Tables) -> set[str]:
    """The ids of the servers that have a limit, or a job that runs under one."""
    jobs = (each for each in state.rows(Run) if each.get("limits") and each.get("state") == "running")
    return {each["server_id"] for each in [*state.rows(Limit), *jobs]}


def look(context: Context, state: Tables, statuses: Sequence[ServerStatus], keep_up: bool) -> LimitsResult:
    """`keep_up` also puts back what a reboot or a new login has undone."""
    running = [run for run in state.all(Run, state="running") if run.limits]
    work = [(each, context.server(each.id, state), limits_on(state, each.id)) for each in statuses]

    def ask(status: ServerStatus, server: Server, limits: dict[str, Limit]) -> LimitsResult:
        survey, silence = Survey(), "" if status.online else f"{server.name}: {status.error}"
        try:
            if limits.keys() - {EACH_JOB} and not silence:
                survey = _survey(context, server, limits, keep_up)
        except PoolError as error:
            silence = str(error)
        rows = user_rows(status, limits, survey, silence and UNASKED)
        if EACH_JOB in limits:
            rows += each_job_rows(context, status, limits[EACH_JOB])
        rows += [each for run in running if run.server_id == server.id for each in _job_rows(context, status, run)]
        return LimitsResult(limits=rows, warnings=[f"limits are not checked on {silence}"] if silence else [])

    answers = side_by_side(lambda each: ask(*each), work, _MOST_AT_ONCE)
    return LimitsResult(
        limits=[limit for each in answers for limit in each.limits],
        warnings=[warning for each in answers for warning in each.warnings],
    )


def each_job_rows(context: Context, status: ServerStatus, limit: Limit) -> list[LimitView]:
    """For this login's jobs."""
    amounts = given(limit.amounts)
    names = {resource: "cards" if resource == "gpus" else ON_HOST[resource] for resource in amounts}
    found = dict.fromkeys(names.values(), ON_ENGINE if status.engine != "plain" else Enforcement(why=UNASKED))
    if status.online and status.engine == "plain":
        with suppress(PoolError):
            host = context.host(context.server(status.id), own_connection=True, only_looking=True)
            found |= read_survey(status.name, {"each_user": host.call(limit_job_place.outlook, list(found))}).each_user
    if "gpus" in amounts:
        why = f"a job that asks for more is refused; {found['cards'].why}"
        found["cards"] = found["cards"].model_copy(update={"why": why})
    return [row(status, standing(name, amounts[name], found[names[name]]), None, "each_job") for name in amounts]


def _survey(context: Context, server: Server, limits: dict[str, Limit], keep_up: bool) -> Survey:
    root = root_if_possible(context, server)
    is_kept_up = keep_up and root and any(limit.installed for limit in limits.values())
    operation = limit_users.keep_up if is_kept_up else limit_users.survey
    return read_survey(server.name, (root or context.host(server)).call(operation, users_for_host(limits)))


def _job_rows(context: Context, status: ServerStatus, run: Run) -> list[LimitView]:
    used: dict[str, float | None] = {}
    with suppress(PoolError):  # Another account's job cannot be read.
        if status.online and not (sample := metrics(context, run.id)).stale:
            used = {
                "ram_mib": None if sample.rss_mib is None else round(sample.rss_mib),
                "cores": None if sample.cpu_percent is None else round(sample.cpu_percent / 100, 2),
            }
    return [row(status, each, used.get(each.resource), "job", job=run.id) for each in standings(run)]
