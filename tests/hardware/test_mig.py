"""The cards and their slices are simulated; hosts, claims and jobs are real."""

import os

from tests.hardware.jobs import sample_with_gpus, start_job, variables_of_job


def test_each_slice_is_a_gpu_of_its_own(user, host):
    big, small, taken = host.gpus.cut(0, ["3g.40gb", "1g.10gb", "1g.10gb"])
    host.gpus.occupy(0, 2000, os.getpid(), slice_index=2)
    card = host.gpus.uuids[1]

    seen = [
        (gpu["uuid"], gpu["memory_total_mib"], len(gpu["processes"]), gpu["free"]) for gpu in user.server("one")["gpus"]
    ]
    assert seen == [(big, 40000, 0, True), (small, 10000, 0, True), (taken, 10000, 1, False), (card, 81920, 0, True)]
    assert "one:0.2" in user.gpupool("status").stdout
    assert "one at a time" in user.refusal(3, "claim", "--gpus", "2", "--task", "two")
    assert user.json("claim", "--gpu-model", "a100", "--task", "card")["gpus"] == [card]
    assert user.json("claim", "--gpu-model", "3g.40gb", "--task", "slice")["gpus"] == [big]

    job = start_job(user, "one")
    assert job["gpus"] == [small]
    assert [gpu.uuid for gpu in sample_with_gpus(user, job).gpus] == [small]
    assert "GPU 0.2 is in use" in user.refusal(3, "claim", "--task", "more")
    user.gpupool("job", "cancel", job["id"])


def test_old_names_and_exclusion(user, host):
    host.gpus.cut(0, ["1g.10gb", "1g.10gb"], old_names=True)
    _, wanted = host.gpus.cut(1, ["1g.10gb", "3g.40gb"], old_names=True)
    user.json("server", "set", "one", "--exclude-gpu", "0", "--exclude-gpu", "1.0")
    assert [gpu["excluded"] for gpu in user.server("one")["gpus"]] == [True, True, True, False]
    assert variables_of_job(user, "one")["CUDA_VISIBLE_DEVICES"] == wanted


def test_a_recut_is_reported_and_a_whole_claim_outlasts_it(user, host):
    (first,) = host.gpus.cut(0, ["7g.80gb"])
    (second,) = host.gpus.cut(1, ["7g.80gb"])
    claim = user.json("claim", "one", "--whole", "--task", "all")
    assert claim["variables"]["GPUPOOL_SLICES"] == f"{first},{second}"
    for index in (0, 1):
        host.gpus.cut(index, ["3g.40gb", "3g.40gb"])

    server = user.server("one")
    assert (server["free_gpus"], server["claims"][0]["missing_gpus"]) == (0, [first, second])
    assert "recut" in user.gpupool("status").stdout
    assert "is gone" in user.gpupool("ssh", "all", "--", "true", code=2).stderr
    user.gpupool("release", "all")
    assert user.server("one")["free_gpus"] == 4


def test_a_claim_of_a_card_holds_the_slices_that_it_is_cut_into(user, host):
    claim = user.json("claim", "--task", "card")
    host.gpus.cut(claim["gpu_indexes"][0], ["3g.40gb", "3g.40gb"])
    stranger = user.teammate("bob", own_memory=True)
    stranger.enrol(host)
    for each in (user, stranger):
        assert claim["id"] in each.refusal(3, "claim", "--gpu-model", "mig", "--task", "slice")
