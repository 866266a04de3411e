"""A protected host saves its work with no controller running."""

import os
from contextlib import suppress

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.module_utils import filling, places, pumping, shelf_files
from ansible_collections.gpupool.core.plugins.module_utils.peer_link import PeerLink
from ansible_collections.gpupool.core.plugins.plugin_utils.status.protection import protection_of
from gpupool import PoolError
from tests.backups.work import content_of, dataset_on, workspace_on
from tests.lab import needs_root
from tests.user import eventually, snapshot


def guards_of(host):
    """The processes that hold the host's protection lock."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(each.path.startswith(f"{host.home}/.gpupool/guard-") for each in process.open_files()):
                found.append(process)
    return found


@pytest.mark.parametrize("target", ["peer", "lent drive"])
def test_it_saves_on_time_by_itself_ends_and_is_indexed_by_the_next_tick(lab, user, drives, target):
    old, new = lab.host("old"), lab.host("new")
    user.enrol(old, "--expires", "6h")
    user.enrol(new)
    keys = (new.home / ".ssh/authorized_keys").read_bytes()
    workspace = workspace_on(user, "old")
    expected = content_of(workspace)
    store, flags = new.home / "backups", []
    if target == "lent drive":
        (drive := drives()).set_up_for(user.home)
        store, flags = drive.folder, ["--to", "cloud"]
        user.json("backup", "target", "add", "cloud", "--rclone", "my-drive:saved")
        assert "--lend-config" in user.refusal(1, "server", "protect", "old", *flags)
        user.json("backup", "target", "add", "cloud", "--lend-config")
    assert user.server("old")["protection"] == "unprotected"
    assert user.json("server", "protect", "old", *flags, "--dry-run")["changed"]
    assert (guards_of(old), (new.home / ".ssh/authorized_keys").read_bytes()) == ([], keys)

    assert user.json("server", "protect", "old", *flags)["targets"] == ["cloud" if flags else "new"]
    assert not user.json("server", "protect", "old", *flags)["changed"]
    assert (user.server("old")["protection"], user.server("new")["protection"]) == ("protected", None)
    assert guards_of(old)[0].memory_info().rss < 40 << 20
    assert not list(store.rglob("manifest.json"))
    if flags:
        written = b"".join(snapshot(old.home / ".gpupool").values()) + b"".join(snapshot(user.memory).values())
        assert drive.obscured.encode() not in written

    user.json("server", "set", "old", "--expires", "3625s")
    labels = dataset_on(user, old, "labels")
    # From here on no controller runs, and none could log in.
    old.stop()
    eventually(lambda: not guards_of(old))
    old.destroy()

    saved = user.json("tick")["backups"]
    assert [(each["scope"], each["status"]) for each in saved] == [("evacuation", "complete")] * 2
    restored = {
        bool(each["dataset"]): content_of(user.json("backup", "restore", each["id"], "--to", each["id"])["to"])
        for each in saved
    }
    assert restored == {False: expected, True: labels}
    user.json("server", "set", "old", "--expires", "2020-01-01")
    assert user.json("tick")["retired"] == ["old"]
    assert (len(user.json("backup", "list")), (new.home / ".ssh/authorized_keys").read_bytes()) == (2, keys)


def test_it_stays_for_a_running_job_and_comes_back_for_a_new_one(lab, user):
    old, new = lab.host("old"), lab.host("new")
    user.enrol(old, "--expires", "50m")
    user.enrol(new)
    job = "echo {0} > $GPUPOOL_OUTPUT/{0}; until [ -e ~/stop ]; do sleep 0.2; done"
    first = user.gpupool("run", "--name", "a", "--server", "old", "--detach", "--", "sh", "-c", job.format("first"))
    assert "unprotected" in first.stderr
    user.json("server", "protect", "old")
    eventually(lambda: list(new.home.glob("backups/old/a_*/output/first")))
    assert user.server("old")["protection"] == "protected"

    guards_of(old)[0].kill()
    eventually(lambda: user.server("old")["protection"] == "unprotected")
    second = user.json("run", "--name", "b", "--server", "old", "--detach", "--", "sh", "-c", job.format("second"))
    assert not second["is_unprotected"]
    eventually(lambda: list(new.home.glob("backups/old/b_*/logs")))
    (old.home / "stop").touch()
    eventually(lambda: all(run["state"] == "succeeded" for run in user.server("old")["runs"]))
    user.json("server", "set", "old", "--expires", "40m")
    eventually(lambda: user.server("old")["protection"] == "saved")
    assert list(new.home.glob("backups/old/b_*/output/second"))

    user.json("server", "set", "old", "--expires", "3d")
    assert user.server("old")["protection"] == "protected"
    assert user.json("server", "unprotect", "old")["changed"]
    assert (guards_of(old), "gpupool" in (new.home / ".ssh/authorized_keys").read_text()) == ([], False)
    assert len(user.json("backup", "list")) >= 2


def test_its_key_opens_one_folder_and_nothing_else(lab, user):
    old, new = lab.host("old"), lab.host("new")
    user.enrol(old, "--expires", "6h")
    assert "no target" in user.refusal(1, "server", "protect", "old")
    user.enrol(new)
    assert "does not expire" in user.refusal(2, "server", "protect", "new")
    user.json("server", "protect", "old")
    context = user.context()
    place = protection_of(context, context.server("old")).targets[0]["place"]
    folder, untouched = place["location"], content_of(new.home / ".ssh")
    entry = {"size": 0, "sha256": "", "executable": False}
    with PeerLink(place["way"]) as link:
        link(filling.begin, folder, "", {"files": {"door": {"link": str(new.home)}}}, None)
        for refused in (
            (pumping.read_as_text, folder, []),
            (shelf_files.remove, str(new.home), ".ssh"),
            (shelf_files.remove, folder, "../../.ssh"),
            (shelf_files.remove, folder, "door/.ssh"),
            (filling.begin, folder, "door/", {"files": {".ssh/authorized_keys": entry}}, None),
        ):
            with pytest.raises(PoolError, match=r"may only save|outside"):
                link(*refused)
    assert content_of(new.home / ".ssh") == untouched
    assert os.stat(f"{place['way']['key_folder']}/id_ed25519").st_mode & 0o077 == 0


@needs_root
def test_a_target_that_will_not_do_is_never_shown_as_protection(lab, user):
    old, peer = lab.host("old"), lab.host("peer", own_mounts=True)
    user.enrol(old, "--expires", "6h")
    user.enrol(peer, "--expires", "2h")
    workspace_on(user, "old", megabytes=20, odd=False)
    assert "must outlast" in user.refusal(2, "server", "protect", "old", "--to", "peer")
    user.json("server", "set", "peer", "--expires", "none")
    peer.run("mkdir backups && mount -t tmpfs -o size=12m small backups")
    assert "is needed" in user.refusal(1, "server", "protect", "old", "--to", "peer")
    assert user.server("old")["protection"] == "unprotected"

    peer.stop()
    assert "could not be renewed" in user.json("server", "set", "old", "--expires", "5h")["warnings"][0]
    peer.start()  # Without its small disk.
    context = user.context()
    place = protection_of(context, context.server("old")).targets[0]["place"]
    places.reaches(place["way"], place["location"])
    user.json("tick")
    assert user.server("old")["protection"] == "protected"

    user.json("server", "remove", "peer")
    assert user.server("old")["protection"] == "unprotected"
    assert user.json("tick", code=1)["failures"]
