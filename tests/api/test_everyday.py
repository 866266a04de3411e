from datetime import timedelta

import pytest

from gpupool import BadInput, Pool


def test_results_can_be_passed_back_and_wrong_types_are_bad_input(user, host):
    pool = Pool(user.memory, user.agent)
    held = pool.claim(task="t", duration=5)
    assert pool.extend(held, timedelta(hours=3)).task_remaining_minutes == 180
    assert pool.release(held).changed
    assert [server.free_gpus for server in pool.status("one", min_cores=0.1).servers] == [2]
    for wrong in (lambda: pool.claim(task="t", gpus=1.5), lambda: pool.search(None), lambda: pool.status(tags="a")):
        with pytest.raises(BadInput, match="argument"):
            wrong()


def test_notes_and_a_search_of_one_kind(user, host):
    pool = Pool(user.memory, user.agent)
    pool.record_pitfall("Scratch is wiped", "Files in scratch vanish on Sundays", "Keep them in the data root.")
    assert [pool.set_note("one", "scratch", "Scratch is wiped on Sundays").changed for _ in range(2)] == [True, False]
    assert [hit.kind for hit in pool.search("scratch wiped on Sundays", kinds=["note"]).hits] == ["note"]
    assert len(pool.search("scratch wiped on Sundays", limit=1).hits) == 1
    assert pool.remove_note("one", "scratch").changed
    assert pool.notes() == []


def test_data_is_fetched_planned_for_saved_and_restored(user, host):
    pool = Pool(user.memory, user.agent)
    (user.home / "labels.csv").write_text("a,b\n")
    fetched = pool.fetch("one", user.home / "labels.csv", dataset="labels")
    assert not pool.add_dataset("one", "labels").changed
    assert [each.path for each in pool.datasets()] == [fetched.path]
    assert pool.plan([{"name": "t", "datasets": ["labels"]}]).tasks[0].server == "one"

    (output := host.home / "projects/w_20300101_000000/output").mkdir(parents=True)
    (output / "result").write_text("1")
    saved = pool.backup("one", output.parent.name, to=user.home / "saved")
    assert pool.restore(saved.id, user.home / "back").restored == ["output/result"]
    assert len(pool.evacuate("one", to=[user.home / "saved"]).backups) == 2
    assert (len(pool.backups()), pool.tick().failures) == (3, [])
