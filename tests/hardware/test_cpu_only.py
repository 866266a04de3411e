from tests.hardware.jobs import variables_of_job
from tests.lab import needs_root


def test_status_claim_run_and_jobs_need_no_flags(lab, user):
    user.enrol(lab.host("cpu", gpus=0))
    assert "CPU only" in user.gpupool("status").stdout

    claim = user.json("claim", "--task", "prepare")
    assert (claim["whole"], claim["gpus"], claim["variables"]) == (True, [], {})
    assert user.json("claim", "cpu", "--task", "prepare")["changed"] is False
    assert "the whole server" in user.refusal(3, "claim", "cpu", "--task", "other")
    user.gpupool("release", "prepare")
    assert "no GPUs" in user.refusal(3, "claim", "cpu", "--gpus", "1", "--task", "train")

    assert variables_of_job(user, "cpu")["CUDA_VISIBLE_DEVICES"] == ""
    assert user.json("run", "--name", "count", "--", "true")["exit_code"] == 0


def test_a_busy_gpu_server_is_not_replaced_by_one_without_gpus(lab, user, host):
    user.enrol(lab.host("cpu", gpus=0))
    user.json("claim", "--gpus", "2", "--task", "first")
    assert "cpu: it has no GPUs" in user.refusal(3, "claim", "--task", "second")


@needs_root
def test_a_card_without_its_driver_is_an_error(lab, user):
    """The PCI bus is simulated."""
    host = lab.host("broken", gpus=0, own_system=True)
    card = "/sys/bus/pci/devices/0000:3b:00.0"
    host.run(f"mount -t tmpfs tmpfs /sys/bus; mkdir -p {card}; echo 0x10de >{card}/vendor; echo 0x030200 >{card}/class")
    user.enrol(host)
    assert "an NVIDIA GPU but no nvidia-smi" in user.refusal(3, "claim", "broken", "--task", "t")
    host.run(f"ln -s ../../drivers/vfio-pci {card}/driver")
    assert user.json("claim", "broken", "--task", "t")["whole"]
