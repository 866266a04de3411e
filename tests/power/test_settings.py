import csv
import json
from pathlib import Path

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils.power_sensors import NVIDIA_FIELDS
from ansible_collections.gpupool.core.plugins.plugin_utils.power.readings import parse_readings
from tests.lab import needs_root

from .machines import machine, program, with_power_limits, write_files

CAPTURES = Path(__file__).parents[3] / "shared/gpu-captures"
IPMITOOL = """#!/bin/sh
[ "$1" = dcmi ] && echo '    Instantaneous power reading:                   412 Watts' && exit
echo 'Fan1 RPM         | 30h | ok  |  7.1 | 3720 RPM'
echo 'Fan Redundancy   | 75h | ok  |  7.1 | Fully Redundant'
"""


def answer(tool, output):
    return parse_readings("one", {"tools": {tool: [{"status": 0, "stdout": output, "stderr": ""}]}})


@pytest.mark.skipif(not CAPTURES.exists(), reason="needs the captures")
def test_real_captures_have_the_fields_that_are_asked_for():
    with open(CAPTURES / "nvidia-smi/h200-590.query-gpu.csv") as file:
        row = next(csv.DictReader(file, skipinitialspace=True))
    cells = {name.split(" [")[0]: value.removesuffix(" W") for name, value in row.items()}
    (card,) = answer("nvidia-smi", ", ".join(cells[field] for field in NVIDIA_FIELDS)).gpus
    assert card.min_cap_watts < card.default_cap_watts == 700 and card.draw_watts and card.fan_percent is None
    for path in (CAPTURES / "amd").glob("rocm-smi-*.json"):
        cards = answer("rocm-smi", path.read_text()).gpus
        assert cards and all(card.draw_watts for card in cards), path


@pytest.mark.parametrize("raw", [None, [], {"tools": {"nvidia-smi": 3, "rocm-smi": [{"stdout": "{", "status": 0}]}}])
def test_an_answer_of_the_wrong_shape_is_unknown(raw):
    found = parse_readings("one", raw)
    assert (found.gpus, found.fans, found.system_watts) == ([], [], None)


@needs_root
def test_a_cap_is_checked_set_read_back_and_reset(lab, user):
    one, pool = machine(lab, user, "one"), gpupool.Pool(user.memory, user.agent)
    state, (first, second) = with_power_limits(one), one.gpus.uuids
    amd = write_files(
        one.folder / "class/hwmon/hwmon0",
        name="amdgpu",
        **{f"power1_{key}": watts * 10**6 for key, watts in [("cap", 290), ("cap_default", 290), ("cap_max", 290)]},
        power1_cap_min=0,
    )
    write_files(amd / "device", unique_id="2150e7d042a1124")

    def caps():
        return [*json.loads(state.read_text()).values(), int((amd / "power1_cap").read_text()) / 1e6]

    for cap, said in [(300, "AMD-02150e7d042a1124 on one takes 0 to 290 W"), ("lots", "no power cap"), (200, "--yes")]:
        with pytest.raises(gpupool.BadInput, match=said):
            pool.set_power_cap("one", watts=cap, yes=cap != 200)
    assert user.json("power", "cap", "one", "--watts", "200", "--dry-run")["changed"] and caps() == [350, 350, 290]
    done = user.gpupool("power", "cap", "one", "--watts", "200", "--gpu", second, "--yes")
    assert "350 W -> 200 W" in done.stdout and "does not survive a reboot" in done.stderr and caps() == [350, 200, 290]
    assert not pool.set_power_cap("one", watts=200, gpus=["1"]).changed

    pool.claim("one", task="fit")
    with pytest.raises(gpupool.Held):
        pool.set_power_cap("one", watts="50%", yes=True)
    assert pool.set_power_cap("one", watts="50%", yes=True, force=True).changed and caps() == [175, 175, 145]
    assert pool.reset_power_cap("one", yes=True).changed and caps() == [350, 350, 290]
    Path(f"{state}.locked").touch()
    with pytest.raises(gpupool.PoolError, match=f"{first} did not keep 200 W"):
        pool.set_power_cap("one", watts=200, yes=True, force=True)


@needs_root
def test_fans_have_a_floor_and_a_reset_restores_what_was_there(lab, user):
    one, pool = machine(lab, user, "one"), gpupool.Pool(user.memory, user.agent)
    assert "one offers no fan policy" in user.refusal(1, "power", "fan", "one", "--speed", "80", "--yes")
    files = {"pwm1": 200, "pwm1_enable": 5, "pwm2": 90, "pwm2_enable": 1}
    chip = write_files(one.folder / "class/hwmon/hwmon2", name="nct6798", fan1_input=900, temp1_input=85000, **files)
    acpi = write_files(one.folder / "firmware/acpi", platform_profile="quiet", platform_profile_choices="quiet cool")
    program(one, "ipmitool", IPMITOOL)

    def now():
        return [int((chip / name).read_text()) for name in files]

    with pytest.raises(gpupool.BadInput, match="from 60 to 100"):
        pool.set_fans("one", speed=20, yes=True)
    with pytest.raises(gpupool.PoolError, match="at 85 C"):
        pool.set_fans("one", speed=80, yes=True)
    write_files(chip, temp1_input=50000)
    for speed in (80, 100):
        assert pool.set_fans("one", speed=speed, yes=True).changed
    assert now() == [255, 1, 255, 1] and not pool.set_fans("one", speed=100).changed
    pool.set_fans("one", profile="cool", yes=True)
    (status,) = pool.power_status()
    assert [(fan.rpm, fan.percent, fan.is_set) for fan in status.fans] == [
        (900, 100, True), (None, 100, True), (3720, None, False),
    ]  # fmt: skip
    assert "the machine draws 412 W; profile cool" in user.gpupool("power", "status").stdout

    write_files(chip, temp1_input=85000)
    with pytest.raises(gpupool.PoolError, match="pwm2 is not slowed"):
        pool.reset_fans("one", yes=True)
    write_files(chip, temp1_input=50000)
    assert pool.reset_fans("one", yes=True).changed and not pool.reset_fans("one").changed
    assert now()[1:] == [5, 90, 1] and (acpi / "platform_profile").read_text() == "quiet\n"

    one.run(f"mount --bind -o ro {chip}/pwm2 /sys/class/hwmon/hwmon2/pwm2")
    with pytest.raises(gpupool.PoolError, match="pwm2 did not take 255"):
        pool.set_fans("one", speed=100, yes=True)
    assert now()[1:] == [5, 90, 1]


@needs_root
def test_the_playbooks_and_the_bmc_go_through_sudo(lab, user):
    one = machine(lab, None, "one", accounts={"bob": None})
    state = with_power_limits(one)
    chip = write_files(one.folder / "class/hwmon/hwmon2", name="nct6798", pwm1=90, pwm1_enable=5)
    program(one, "ipmitool", IPMITOOL.replace("\n", '\n[ "$(id -u)" = 0 ] || exit 1\n', 1))
    user.gpupool("server", "add", "one", "--ssh", one.connect_string_for("bob"), "--lease-dir", one.lease_dir)
    pool = gpupool.Pool(user.memory, user.agent)
    assert "needs root" in pool.power_status(sudo=True)[0].error
    one.run(f"cp {one.bin}/nvidia-smi {one.bin}/ipmitool /usr/local/bin")
    one.run("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob")
    assert pool.power_status()[0].system_watts is None
    assert user.json("power", "status", "--sudo")[0]["system_watts"] == 412

    values = (
        "power_cap_hosts=one power_cap_watts=50% power_cap_confirm=true "
        "fan_policy_hosts=one fan_policy_speed=100 fan_policy_confirm=true"
    )
    playbooks = "gpupool.core.power_cap", "gpupool.core.fan_policy"
    user.execute("ansible-playbook", "-i", user.inventory(probe=False), *playbooks, "-e", values, "--diff")
    assert list(json.loads(state.read_text()).values()) == [175, 175] and (chip / "pwm1").read_text() == "255\n"
