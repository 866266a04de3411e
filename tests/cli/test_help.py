import re
import shlex

import pytest
import typer

from gpupool.cli.help import HEADINGS, all_examples, command_examples
from gpupool.cli.tree import app_for

ROOT = typer.main.get_command(app_for(None))


def walk(command=ROOT, context=None, name="gpupool"):
    context = typer.Context(command, context, name)
    yield context
    for child_name, child in getattr(command, "commands", {}).items():
        yield from walk(child, context, child_name)


def test_every_command_shows_examples_and_explains_every_option():
    for context in walk():
        path, shown = context.command_path, context.get_help()
        assert context.command.help, path
        assert "gpupool " in shown.partition("\nExamples:\n")[2], f"{path} has no line in cli/examples.txt"
        assert not re.search(r"[a-z,]\.\.\.$", shown, re.MULTILINE), f"{path} has a truncated summary"
        assert not re.search(r"<\w|\[\[|\{", shown.partition("\nExamples:\n")[0]), f"{path} shows Python's types"
        assert [each.name for each in context.command.params if not each.help] == [], path


def test_every_example_parses_as_its_own_command():
    commands = [context for context in walk() if not hasattr(context.command, "commands")]
    parsed = 0
    for context in commands:
        for example in command_examples(context.command_path):
            # Without the shell's own part: a redirection, a pipe or `eval "$(...)"`.
            typed = re.search(rf"""{context.command_path}((?:'[^']*'|[^<>|)'])*)""", example.line)[1]
            try:
                context.command.make_context(context.info_name, shlex.split(typed), context.parent)
            except Exception as error:
                pytest.fail(f"{example.line}: {error}")
            parsed += 1
    assert parsed == len(all_examples())


def test_an_example_that_runs_a_script_sends_its_source():
    assert [line for line, _ in all_examples() if re.search(r"python \w+\.py", line) and "--src" not in line] == []


def test_the_short_flag_asks_for_help_unless_it_is_the_jobs(user):
    shown = user.gpupool("job", "submit", "-h").stdout
    assert shown.startswith("Usage: gpupool job submit [OPTIONS] [SERVER] -- COMMAND\n") and "--env TEXT " in shown
    assert "--name" in user.refusal(125, "run", "--", "python", "-h")


def test_every_command_is_under_one_heading(user):
    assert sorted(" ".join(HEADINGS.values()).split()) == sorted(ROOT.commands)
    shown = user.gpupool("--help").stdout
    assert re.search(r"\nJobs:\n  run +Claim, set up, run, back up and release\.\n", shown)
    assert "\n  gpupool server add " in shown


def test_a_command_that_runs_loads_neither_examples_nor_completion(user):
    loaded = user.gpupool("server", "list", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert " gpupool.cli.help_layout\n" in loaded
    assert " gpupool.cli.help\n" not in loaded and " gpupool.cli.completion\n" not in loaded
