"""A host whose PyTorch is a stand-in."""

import json
import shutil
from pathlib import Path

A100 = "NVIDIA A100-SXM4-80GB"
SOUND = [260, 1750]


def site_with_torch(lab):
    site = lab.folder / "site"
    site.mkdir()
    shutil.copy(Path(__file__).with_name("stand_in_torch.py"), site / "torch.py")
    return site


def host_with_cards(lab, user, site):
    """An A100 and an unknown card, whose speeds `host.cards` sets."""
    host = lab.host("box", gpus=[A100, "NVIDIA Prototype 9"], env={"PYTHONPATH": site})
    host.cards = lambda *speeds: (site / "cards.json").write_text(
        json.dumps(dict(zip(host.gpus.uuids, speeds, strict=True)))
    )
    host.cards(SOUND, [40, 500])
    user.enrol(host)
    return host
