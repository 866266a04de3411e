"""Every tool. Each translates arguments for the core, and its result for an agent."""

from importlib import import_module

from ..tool import TOOLS

__all__ = ["TOOLS"]

# In the order in which their tools are listed.
for subject in ("status", "enrolment", "claims", "knowledge", "data", "jobs", "logs", "backups", "proxies", "polling"):
    import_module(f".{subject}", __name__)
