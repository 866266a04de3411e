"""Every tool. Each translates arguments for the core, and its result for an agent."""

from ..tool import TOOLS
from . import backups, claims, data, enrolment, jobs, knowledge, logs, polling, proxies, status

__all__ = [
    "TOOLS",
    "backups",
    "claims",
    "data",
    "enrolment",
    "jobs",
    "knowledge",
    "logs",
    "polling",
    "proxies",
    "status",
]
