"""The search finds a secret in each kind of place, so its silence elsewhere means something."""

import base64
import gzip

from tests.user import eventually


def test_a_leak_is_found_wherever_it_is(lab, user, hunt):
    host = lab.host("one", gpus=0)
    hunt.execute("cat", stdin=hunt.plant("printed"))
    (user.home / "header").write_bytes(base64.b64encode(f"ada:{hunt.plant('encoded')}".encode()))
    (user.home / "packed.gz").write_bytes(gzip.compress(hunt.plant("packed").encode()))
    for name in ("header", "packed.gz"):
        (user.home / name).chmod(0o600 if name == "header" else 0o644)

    fleeting = lab.folder / "tmp" / "artifact"
    fleeting.touch(0o600)
    fleeting.write_text(secret := hunt.plant("fleeting"))
    eventually(lambda: hunt.saw(secret, "tmp/artifact"))
    fleeting.unlink()

    # Detached on a host, and never an argument of this process's own children.
    (host.home / "word").write_text(secret := hunt.plant("argument"))
    host.run(
        """setsid sh -c 'sleep 600; :' "$(cat word; rm word)" </dev/null >/dev/null 2>&1 &""".replace("word", "~/word")
    )
    eventually(lambda: hunt.saw(secret))
    hunt.plant("kept")

    assert hunt.found() == {
        "printed": ["output"],
        "encoded": ["users/ada/header"],
        "packed": ["users/ada/packed.gz (open)"],
        "fleeting": ["tmp/artifact"],
        "argument": ["command line"],
    }
