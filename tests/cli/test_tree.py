"""Only the command that is called is built, from a table that must agree with the commands themselves."""

import typer

from gpupool.cli.tree import app_for


def commands(first_word):
    return typer.main.get_command(app_for(first_word)).commands


def test_each_command_is_built_without_the_rest():
    every = commands(None)
    assert {"status", "job", "server"} < every.keys()
    for name in every:
        assert name in commands(name)
        assert len(commands(name)) <= 3, name


def test_a_mistyped_command_is_compared_with_them_all(user):
    assert "'queue'" in user.gpupool("qeue", code=2).stderr
