"""The cards, their tools and the kernel's topology are simulated; hosts, claims and jobs are real."""

from gpupool.demo.simulated_amd import AmdCard, SimulatedAmd
from tests.hardware.jobs import parse_variables, sample_with_gpus, start_job, variables_of_job
from tests.lab import needs_root

BY_BUS = "AMD-pci-0000-{}-00-0".format

# ROCr counts 43, 1e, 22 in that order, and skips the processor and 3f, whose device this host was not given.
TOPOLOGY = """
mount -t tmpfs tmpfs /sys/class
mkdir /dev/dri
node() {
    mkdir -p /sys/class/kfd/kfd/topology/nodes/$1
    printf 'simd_count %s\\nlocation_id %s\\ndomain 0\\ndrm_render_minor %s\\n' $2 $(($3 << 8)) $4 \\
        >/sys/class/kfd/kfd/topology/nodes/$1/properties
}
node 0 0 0 0; node 1 480 0x3f 130; node 2 480 0x43 131; node 3 480 0x1e 128; node 10 480 0x22 129
touch /dev/dri/renderD128 /dev/dri/renderD129 /dev/dri/renderD131
"""


@needs_root
def test_cards_are_claimed_and_pinned_in_the_order_that_rocm_counts_them(lab, user):
    host = lab.host("amd", gpus=0, own_system=True, env={"HIP_VISIBLE_DEVICES": "3"})
    host.system.boot_script.write_text(TOPOLOGY)
    host.stop()
    host.start()
    buses = ["0000:1e:00.0", "0000:22:00.0", "0000:3f:00.0", "0000:43:00.0"]
    gpus = SimulatedAmd(host.bin, [AmdCard(bus, 0x2150E7D042A1124 if "22" in bus else None) for bus in buses])
    gpus.occupy(3, 9000, pid=424242, name="train")
    user.enrol(host)

    seen = user.server("amd")["gpus"]
    assert [gpu["uuid"] for gpu in seen] == [BY_BUS("1e"), "AMD-02150e7d042a1124", BY_BUS("3f"), BY_BUS("43")]
    assert [gpu["free"] for gpu in seen] == [True, True, False, False]
    assert "group render" in seen[2]["fault"]
    assert seen[3]["processes"] == [{"pid": 424242, "name": "train", "memory_mib": 9000, "owner": None}]

    pinned = {"ROCR_VISIBLE_DEVICES": "1,GPU-02150e7d042a1124", "HIP_VISIBLE_DEVICES": "0,1"}
    pinned["CUDA_VISIBLE_DEVICES"] = "0,1"
    said = user.gpupool("claim", "--gpus", "2", "--gpu-model", "amd mi100", "--task", "t").stdout
    assert pinned.items() <= parse_variables(said.partition("export ")[2].replace(" ", "\n")).items()
    assert pinned.items() <= parse_variables(user.gpupool("ssh", "t", "--", "env").stdout).items()
    user.gpupool("release", "t")
    assert pinned.items() <= variables_of_job(user, "amd", "--gpus", "2").items()
    assert dict.fromkeys(pinned, "").items() <= variables_of_job(user, "amd", "--gpus", "0").items()
    # Beside an NVIDIA card they are no part of the pool, and Ray would refuse ROCr's variable.
    host.run("touch /dev/nvidia0")
    assert "ROCR_VISIBLE_DEVICES" not in user.json("ssh", "amd")["variables"]


@needs_root
def test_a_job_is_measured_through_amd_smi(lab, user):
    host = lab.host("amd", gpus=0, own_system=True)
    gpus = SimulatedAmd(host.bin, [AmdCard("0000:0c:00.0", 0xAB, "AMD Instinct MI300X", 196592, 283)], "amd-smi")
    user.enrol(host)
    host.run("touch /dev/kfd")

    job = start_job(user, "amd", command=["sh", "-c", "exec sleep 600 </dev/kfd"])
    assert job["gpus"] == ["AMD-00000000000000ab"]
    gpus.occupy(0, 3000, job["pid"])
    gpus.occupy(0, 500, 424242)
    (used,) = sample_with_gpus(user, job).gpus
    assert (used.memory_used_mib, used.memory_scope, used.utilization_percent) == (3000, "job", 97)
    own, other = user.server("amd")["gpus"][0]["processes"]
    assert (own["owner"], own["name"], other["owner"]) == ("root", "sleep", None)
    assert user.json("job", "cancel", job["id"])["state"] == "cancelled"
