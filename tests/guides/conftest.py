import pytest

from tests.guides.reader import Reader
from tests.install.conftest import source  # noqa: F401
from tests.lab import Lab, scratch_folder


@pytest.fixture(scope="session")
def installed(source):  # noqa: F811
    """From an install block to the `~/.venvs` that it makes. Each is typed once, since it takes a minute."""
    made = {}
    with scratch_folder() as folder:

        def install(block):
            if block not in made:
                with Lab(folder / str(len(made))) as lab:
                    installer = Reader(lab, "installer", source)
                    installer.type(block)
                made[block] = installer.home / ".venvs"
            return made[block]

        yield install


@pytest.fixture
def reader_of(lab, source, installed):  # noqa: F811
    """A new reader, who has just followed the guide's first block."""

    def reader(guide, account="me"):
        new = Reader(lab, account, source)
        (new.home / ".venvs").symlink_to(installed(guide.install))
        new.type(". ~/.venvs/gpupool/bin/activate")
        return new

    return reader
