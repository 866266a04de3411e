"""Which questions to put to nvidia-smi. Answers are read here only as far as needed to choose the next one."""

from __future__ import annotations

import re
import time
from typing import Any, Dict, Optional, Sequence, Tuple

from .probe_runner import find, is_stuck, run_together

Answer = Dict[str, Any]
# A query, and the card that it is about.
Question = Tuple[str, Optional[int]]

# An idle card shows a few MiB; even the smallest CUDA context takes more than this.
IDLE_MEMORY_MIB = 64
LOST_CARD = "Unable to determine the device handle"

QUERIES = {
    "gpus": [
        "--query-gpu=index,uuid,memory.used,memory.total,utilization.gpu,temperature.gpu,"
        "compute_mode,mig.mode.current,driver_version,name",
        "--format=csv",
    ],
    "apps": ["--query-compute-apps=gpu_uuid,pid,used_memory,process_name", "--format=csv"],
    "xml": ["-q", "-x"],
    "list": ["-L"],
}

# Where containers and WSL keep it, off the PATH of an SSH command.
_OTHER_FOLDERS = ("/usr/local/nvidia/bin", "/usr/lib/wsl/lib")
_BAD_ARGUMENT = 2
_MOST_CARDS = 32
_CARDS_AT_ONCE = 4


def ask_driver(timeout: float) -> dict[str, Any] | None:
    """None on a host without nvidia-smi."""
    program = find_program()
    if program is None:
        return None
    stuck = is_stuck(program)
    return {"timeout": timeout, "stuck": stuck, "answers": [] if stuck else _Interview(program, timeout).conduct()}


def cuda_version(timeout: float) -> str | None:
    """The newest CUDA that the driver supports. No quick query gives it, so the probe leaves it out."""
    program = find_program()
    if program is None or is_stuck(program):
        return None
    (answer,) = run_together(program, [[*QUERIES["xml"], "-i", "0"]], time.monotonic() + timeout)
    found = re.search(r"<cuda(?:_umd)?_version>(\d{1,3}\.\d{1,3})", answer["stdout"])
    return found.group(1) if found else None


def reported_pids(answers: list[Answer]) -> set[int]:
    patterns = {"apps": r"(?m)^GPU-[^,\n]*, *(\d{1,9}),", "xml": r"<pid>(\d{1,9})</pid>"}
    return {
        int(pid)
        for answer in answers
        if answer["query"] in patterns
        for pid in re.findall(patterns[answer["query"]], answer["stdout"])
    }


class _Interview:
    def __init__(self, program: str, timeout: float) -> None:
        self.program = program
        self.deadline = time.monotonic() + timeout

    def conduct(self) -> list[Answer]:
        queries = ["gpus", "apps"]
        answers = self.ask(queries)
        if any(answer["status"] == _BAD_ARGUMENT for answer in answers):
            queries = ["xml"]
            answers = self.ask(queries)
        # Older drivers answer nothing about any card once one is lost; newer ones list the rest.
        if _mentions_lost_card(answers[0]) and "GPU-" not in answers[0]["stdout"]:
            answers += self.ask_card_by_card(queries)
        # Only the slow XML lists graphics processes, which tell a desktop from a hidden job.
        # It alone has the memory and processes of MIG slices too, and only the list has their UUIDs.
        sliced = _sliced_cards(answers)
        questions: list[Question] = [
            ("xml", card) for card in sorted({*_cards_with_unexplained_memory(answers), *sliced})
        ]
        if sliced or any("<current_mig>Enabled" in answer["stdout"] for answer in answers):
            questions.append(("list", None))
        return answers + self.put(questions)

    def ask_card_by_card(self, queries: list[str]) -> list[Answer]:
        answers: list[Answer] = []
        for first in range(0, _MOST_CARDS, _CARDS_AT_ONCE):
            batch = self.ask(queries, range(first, first + _CARDS_AT_ONCE))
            answers += batch
            if not any(answer["status"] == 0 or _mentions_lost_card(answer) for answer in batch):
                break
        return answers

    def ask(self, queries: list[str], cards: Sequence[int | None] = (None,)) -> list[Answer]:
        return self.put([(query, card) for card in cards for query in queries])

    def put(self, questions: list[Question]) -> list[Answer]:
        if not questions:
            return []
        if time.monotonic() >= self.deadline:
            results: list[Answer] = [{"status": None, "stdout": "", "stderr": ""}] * len(questions)
        else:
            arguments = [QUERIES[query] + ([] if card is None else ["-i", str(card)]) for query, card in questions]
            results = run_together(self.program, arguments, self.deadline)
        return [{"query": query, "card": card, **result} for (query, card), result in zip(questions, results)]


def _mentions_lost_card(answer: Answer) -> bool:
    return LOST_CARD in answer["stdout"] or LOST_CARD in answer["stderr"]


def _cards_with_unexplained_memory(answers: list[Answer]) -> list[int]:
    gpus, apps = ("\n".join(each["stdout"] for each in answers if each["query"] == kind) for kind in ("gpus", "apps"))
    rows = re.findall(r"(?m)^(\d{1,3}), *(GPU-[^,\n]*), *(\d{1,9})", gpus)
    return [int(index) for index, uuid, used in rows if int(used) > IDLE_MEMORY_MIB and uuid not in apps][:_MOST_CARDS]


def _sliced_cards(answers: list[Answer]) -> list[int]:
    gpus = "\n".join(each["stdout"] for each in answers if each["query"] == "gpus")
    return [int(index) for index in re.findall(r"(?m)^(\d{1,3}), *GPU-.*, *Enabled,", gpus)][:_MOST_CARDS]


def find_program() -> str | None:
    return find("nvidia-smi", *_OTHER_FOLDERS)
