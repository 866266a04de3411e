from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from gpupool import BadInput, Held, Pool, PoolError
from tests.disks.pool import unused_port
from tests.timers.test_schedule import CRONTAB, NO_SYSTEMD, provide
from tests.user import PROGRAMS, snapshot


def test_servers_are_added_changed_declared_and_removed(lab, user, pool):
    host = lab.host("one")
    settings = {"lease_dir": str(host.lease_dir), "expires": timedelta(hours=6), "tags": ("a",), "exclude_gpus": [1]}
    assert Pool(dry_run=True).add_server("one", host.connect_string, **settings).changed
    assert not user.memory.exists()
    assert [pool.add_server("one", host.connect_string, **settings).changed for _ in range(2)] == [True, False]
    (server,) = pool.servers()
    assert (server.tags, server.exclude_gpus, server.local) == (["a"], ["1"], False)
    assert timedelta(hours=5) < server.expires - datetime.now(UTC) <= timedelta(hours=6)
    assert pool.set_server(server.id, expires=date(2099, 6, 2), tags=[]).after["tags"] == []
    assert pool.servers()[0].expires.year == 2099
    assert pool.doctor().ok and [each.error for each in pool.check_logins().servers] == [None]

    assert [pool.export("pool.yml") for _ in range(2)] == [True, False]
    claim = pool.claim(task="t")
    with pytest.raises(Held):
        pool.remove_server("one")
    pool.release(claim)
    assert pool.remove_server("one").changed and pool.servers() == []
    assert [pool.apply("pool.yml").changed for _ in range(2)] == [True, False]
    assert pool.status().servers[0].free_gpus == 1


def test_proxies_and_mirrors(pool, add):
    add("one", gpus=0)
    with unused_port() as port:
        assert pool.add_proxy("p", f"socks5://me@127.0.0.1:{port}", password="s3cret").changed
        Path("list.txt").write_text(f"http://127.0.0.1:{port}#q\n")
        assert pool.import_proxies("list.txt").added == ["q"]
        ways = {way.name: way.works for way in pool.check_proxies("one")[0].ways}
    assert ways == {"direct": True, "p": False, "q": False}
    assert pool.remove_proxy("q").changed and [each.name for each in pool.proxies()] == ["p"]
    assert "s3cret" not in repr(pool.proxies()) + repr(snapshot(pool.memory))

    pool.add_mirror("near", "http://127.0.0.1:9/simple", kind="pypi", tag="far")
    assert ([each.kind for each in pool.mirrors()], pool.mirrors("one")) == (["pypi"], [])
    assert pool.remove_mirror("near", kind="pypi").changed
    assert "tsinghua" in {each["name"] for each in pool.mirror_presets()}


def test_datasets_are_scanned_verified_replaced_and_forgotten(pool, add):
    host = add("one", gpus=0)
    (folder := host.home / "shared/datasets/rows").mkdir(parents=True)
    (folder / "a.csv").write_text("1")
    assert [each.state for each in pool.scan_datasets(register=True).found] == ["registered"]
    assert [each.state for each in pool.verify_datasets("one", "rows", content=True)] == ["ok"]
    Path("b.csv").write_text("2")
    with pytest.raises(PoolError, match="replace"):
        pool.fetch("one", Path("b.csv"), dataset="rows")
    assert pool.fetch("one", Path("b.csv"), dataset="rows", replace=True).changed
    folder.rename(host.home / "elsewhere")
    assert [each.state for each in pool.verify_datasets()] == ["missing"]
    assert [each.name for each in pool.missing_datasets()] == ["rows"]
    pool.remove_dataset("one", "rows")
    assert pool.missing_datasets() == pool.datasets() == []


def test_targets_protection_and_the_index(user, pool, add):
    old, _ = add("old", gpus=0, expires="6h"), add("new", gpus=0)
    (output := old.home / "projects/w_20300101_000000/output").mkdir(parents=True)
    (output / "result").write_text("1")
    assert pool.add_target("shelf", folder=user.home / "shelf", is_default=True).changed
    (saved,) = pool.backup_server("old", purpose="a test").backups
    assert Path(saved.location).is_relative_to(user.home / "shelf") and pool.verify_backup(saved).intact
    other = Pool(user.home / "other")
    assert [each.purpose for each in other.reindex_backups(str(user.home / "shelf")).backups] == ["a test"]
    Path(saved.location, "output/result").write_text("2")
    assert not pool.verify_backup(saved.id).intact
    assert pool.remove_target("shelf").name == "shelf" and pool.targets() == []
    assert pool.protect("old", to=["new"]).targets == ["new"]
    assert [pool.unprotect("old").changed for _ in range(2)] == [True, False]
    with pytest.raises(BadInput, match="survive"):
        pool.remove_server("old")
    assert pool.remove_server("old", backups="keep").kept_backups == [saved.id]


@pytest.mark.usefixtures("fuse")
def test_a_disk_is_lent(pool, add):
    near, _ = add("near", gpus=0, own_mounts=True), add("far", gpus=0)
    assert [each.name for each in pool.find_disks("near", "1MB").peers] == ["far"]
    mounted = pool.mount_disk("near", "scratch", size="1MB")
    near.run("echo 1 > scratch/a")
    assert [each.state for each in pool.disks()] == ["mounted"]
    assert pool.unmount_disk("near", "scratch").changed
    assert Path(mounted.folder, "a").read_text() == "1\n"


def test_a_timer_on_a_server_whose_crontab_is_a_stand_in(pool, add):
    host = add("one", gpus=0)
    provide(host.bin, crontab=CRONTAB, systemctl=NO_SYSTEMD)
    pool.install_timer("one", every=10, program=str(PROGRAMS / "gpupool"), memory_there=pool.memory, force=True)
    assert (host.home / "crontab").read_text().startswith("*/10 ") and pool.timer("one").installed
    assert pool.remove_timer("one").changed and not pool.timer("one").installed


def test_a_memory_is_saved_restored_and_merged(user, pool):
    pool.record_pitfall("Scratch is wiped", "Files in scratch vanish on Sundays", "Keep them in the data root.")
    assert pool.snapshot_memory("memory.json.gz").changed
    other = Pool(user.home / "other", "bo")
    assert not other.memory_info().exists
    other.record_pitfall("No libGL", "libGL.so.1: cannot open shared object file", "Use the headless build.")
    with pytest.raises(BadInput, match="force"):
        other.restore_memory("memory.json.gz")
    assert pool.merge_memory(user.home / "other").changed and pool.memory_info().counts["pitfalls"] == 2
    assert other.restore_memory("memory.json.gz", force=True).kept
    assert [each.title for each in other.pitfalls()] == ["Scratch is wiped"]
