"""What a change of caps or fans reports. These field names are public."""

from __future__ import annotations

from pydantic import BaseModel, Field


class Setting(BaseModel):
    server: str
    target: str = Field(description="A GPU's UUID, a fan's name, or platform_profile")
    before: str
    after: str
    changed: bool

    def summary(self) -> str:
        news = f"{self.before} -> {self.after}" if self.changed else f"{self.after}, unchanged"
        return f"{self.server} {self.target}: {news}"


class Settings(BaseModel):
    changed: bool
    settings: list[Setting]
    warnings: list[str] = Field(default_factory=list)

    def sides(self) -> tuple[dict[str, str], dict[str, str]]:
        """For a diff."""
        return {each.target: each.before for each in self.settings}, {each.target: each.after for each in self.settings}


def servers_to_change(settings: list[Setting]) -> set[str]:
    return {each.server for each in settings if each.changed}


def with_earlier(error: Exception, done: list[Setting]) -> str:
    return str(error) + (f". Already set: {'; '.join(each.summary() for each in done)}" if done else "")
