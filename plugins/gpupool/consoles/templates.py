"""The templates of both consoles. Each names a role and what to ask; all else comes from the role's argument spec."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import Question, question, role_spec

# Options that name files of the controller, and how the survey lookup keeps them inside the project.
CONFINED = {
    "experiment_src": "path",
    "experiment_requirements": "path",
    "submit_src": "path",
    "submit_requirements": "path",
    "fetch_source": "source",
}
MULTILINE = {"search_query", "pitfall_description", "pitfall_workaround", "experiment_command", "submit_command"}


@dataclass(frozen=True)
class Template:
    name: str
    role: str
    # Options without the role's prefix. A `!` marks one that a survey needs although the role has other ways.
    asks: str = ""
    # Whether the role chooses among the play's hosts. The others run on the controller, and so on an empty pool too.
    on_pool: bool = False
    fixed: dict[str, Any] = field(default_factory=dict)
    # Option -> an expression for its value where the answer is blank.
    if_blank: dict[str, str] = field(default_factory=dict)
    shows: str | None = None
    entry_point: str = "main"
    summary: str | None = None

    @property
    def title(self) -> str:
        return f"gpupool {self.name}"

    @property
    def playbook(self) -> str:
        return self.title.replace(" ", "_") + ".yml"

    @property
    def description(self) -> str:
        """Without the part about registered variables, which a form has no use for."""
        text: str = self.summary or role_spec(self.role, self.entry_point)["short_description"]
        return text.partition(", and register")[0].partition(";")[0].partition(", register")[0]

    def questions(self) -> list[Question]:
        return [
            question(self.role, f"{self.role}_{word.rstrip('!')}", word.endswith("!")) for word in self.asks.split()
        ]

    def label(self, asked: Question) -> str:
        words = asked.option.removeprefix(f"{self.role}_").split("_")
        label = " ".join(_SPELLED.get(word, word) for word in words)
        return label[0].upper() + label[1:]


_SPELLED = {"gpu": "GPU", "gpus": "GPUs", "src": "source folder", "sha256": "SHA-256", "dest": "destination"}
_PLACEMENT = "server gpus whole duration gpu_model min_gpu_memory tags"
_SET_UP = "src requirements packages datasets models environment"


def fresh_id(prefix: str) -> str:
    return f"'{prefix}-%012x' % (2 ** 48) | random"


EXPERIMENT = Template(
    "experiment",
    "experiment",
    f"name! command! {_PLACEMENT} {_SET_UP} on_conflict backup_to backup_every resume_from request_id detach",
    on_pool=True,
)
TICK = Template(
    "tick",
    "tick",
    shows="Started {{ tick_result.started | map(attribute='id') }}, "
    "saved {{ tick_result.backups | map(attribute='id') }}, released {{ tick_result.released | map(attribute='id') }}",
)
TEMPLATES = [
    Template("status", "status", "servers gpu_model min_gpu_memory tags"),
    Template(
        "claim",
        "claim",
        f"task {_PLACEMENT} share datasets",
        on_pool=True,
        fixed={"claim_elect": True},
        shows="{{ claim_result.id | default('A claim') }} on {{ claim_result.server }}, with "
        "CUDA_VISIBLE_DEVICES={{ claim_result.gpus | join(',') }}",
    ),
    Template("extend", "extend", "claim duration", shows="Held until {{ extend_result.expires_at or 'released' }}"),
    Template(
        "release",
        "release",
        "claim!",
        shows="{{ 'Released' if release_result is changed else 'You hold no such claim, so nothing was released' }}",
    ),
    EXPERIMENT,
    Template(
        "submit",
        "submit",
        f"command! name {_PLACEMENT} time_limit queue {_SET_UP} request_id wait",
        # The role's own id is made from the command, so a second launch would only show the first one's job.
        if_blank={"submit_request_id": fresh_id("job"), "submit_server": "'any'"},
    ),
    Template("jobs", "job_report", "id lines"),
    Template("cancel", "cancel", "job", shows="{{ cancel_result.summary }}"),
    Template("search", "search", "query server"),
    Template(
        "pitfall",
        "pitfall",
        "title description workaround severity server tags",
        shows="Recorded as {{ pitfall_result.key }}",
    ),
    Template(
        "fetch",
        "fetch",
        "server! name source kind sha256 include",
        shows="{{ fetch_result.name }} is at {{ fetch_result.path }}",
    ),
    Template(
        "backup",
        "backup",
        "server! workspace scope to summary",
        shows="{{ backup_result.backups | default([backup_result]) | items2dict('id', 'location') "
        "or 'Nothing to save' }}",
    ),
    Template("restore", "restore", "id! server! dest", shows="Restored {{ restore_result.restored | length }} files"),
    Template("report", "report", "since until by", shows="{{ report_result.content.splitlines() }}"),
    TICK,
]
