"""Only the command that is called is built, from a table that must agree with the commands themselves."""

import typer

from gpupool.cli.tree import app_for


def commands(*words):
    return typer.main.get_command(app_for(*words)).commands


def test_each_command_is_built_without_the_rest():
    every = commands(None)
    assert {"status", "job", "server"} < every.keys()
    for name, whole in every.items():
        assert commands(name).keys() == {name}
        for word, part in getattr(whole, "commands", {}).items():
            built = commands(name, word)[name].commands
            assert built[word].help == part.help
            assert built.keys() == {word} or hasattr(part, "commands"), (name, word)


def test_a_mistyped_command_is_compared_with_them_all(user):
    assert "'queue'" in user.gpupool("qeue", code=2).stderr
    assert "'submit'" in user.gpupool("job", "sumbit", code=2).stderr
