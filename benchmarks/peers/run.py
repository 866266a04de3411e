"""The main job around a command that does nothing: claim, workspace, environment, job, backup and release."""

import json
from pathlib import Path

from tests.lab import Lab, scratch_folder
from tests.user import User

from .plays import EMPTY_PLAY, empty_play
from .rows import Contender, Row, in_turns


def whole_run(user):
    def check(ended):
        run = json.loads(ended.stdout)
        assert (run["state"], run["exit_code"]) == ("succeeded", 0), run
        assert Path(run["workspace"]).is_dir() and Path(run["backup"]["location"]).exists(), run
        assert not user.server(run["server"])["claims"]

    return Contender(lambda: user.gpupool("run", "--name", "nothing", "--json", "--", "true"), check)


def rows(rounds):
    with scratch_folder() as folder, Lab(folder) as lab:
        user = User(folder / "user")
        user.env.pop("PYTHONDONTWRITEBYTECODE", None)
        user.enrol(lab.host("lab1"))
        ours, peer = in_turns([whole_run(user), empty_play(user)], rounds)
    return [Row("`gpupool run -- true`", ours, EMPTY_PLAY, peer, 6)]
