"""The settings of an exported AWX or Semaphore project. tests/consoles sends text through the surveys."""

import json

import pytest
import yaml

from gpupool.awx.configuration import configuration
from gpupool.consoles.project import as_yaml
from gpupool.consoles.settings import settle
from gpupool.semaphore.export import project

from .samples import CONTROLS, SYNTAX
from .sweep import holds
from .test_cli import text_fields


class Marking(yaml.SafeLoader):
    """Ansible would template every string but those that this wraps."""


Marking.add_constructor("!unsafe", lambda loader, node: ("unsafe", loader.construct_scalar(node)))


def strings(value):
    if isinstance(value, dict | list):
        return [each for item in (value.values() if isinstance(value, dict) else value) for each in strings(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("text", [SYNTAX, CONTROLS], ids=["syntax", "controls"])
def test_each_setting_is_written_as_text(text):
    shared = {"volume": f"/{text}", "login": f"1{text}", "repository": f"2{text}", "branch": f"3{text}"}
    of_awx = {"organization": f"4{text}", "image": f"5{text}"}
    not_in_files = {"folder", "host_keys"}  # A path here, and keys that are parsed.
    assert set(text_fields("semaphore export")) == {*shared, *not_in_files}
    assert set(text_fields("awx export")) == {*shared, *of_awx, *not_in_files}

    settings = settle(f"/pool/{SYNTAX}", host_keys=[], tick_minutes=5, **shared)
    play = yaml.load(as_yaml(configuration(settings, **of_awx)), Marking)
    assert all(holds(json.dumps(play), each) for each in (shared | of_awx).values())
    assert [each for each in strings(play) if "7*7" in each] == []

    backup = project(settings)
    assert {*strings(backup), *json.loads(backup["environments"][0]["env"]).values()} >= set(shared.values())
