"""The options that choose lines of the audit log."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  since:
    description: From this date, or this long ago, such as V(7d).
    type: raw
  until:
    description: Before this date, or this long ago.
    type: raw
  actor:
    description: Only what this agent did. C(*) and C(?) match as in a shell.
    type: str
  action:
    description: An action such as V(host.login), a family such as V(claim), or a pattern such as V(*.remove).
    type: str
  server:
    description: Only what concerns this server.
    type: str
  id:
    description: Only lines that name this claim, job, operation or other id.
    type: str
  last:
    description: Only the newest so many of the chosen lines.
    type: int
"""
