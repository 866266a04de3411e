import json
import sys

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import probe_nvidia, survey
from ansible_collections.gpupool.core.plugins.module_utils.errors import Unreachable
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.host import Host


class Without:
    """A carrier that leaves out one of the two forms in which code travels."""

    def __init__(self, form, carrier):
        self.form, self.carrier = form, carrier

    def execute(self, command, stdin, timeout):
        request = json.loads(stdin)
        request[1][self.form] = {}
        return self.carrier.execute(command, json.dumps(request).encode(), timeout)


def look(host, folder):
    return host.call(survey.survey, str(folder), 40, str(folder / "leases"), {}, str(folder / "guard"))


@pytest.mark.parametrize("form", ["sources", "bytecode"])
def test_either_form_of_the_code_is_enough_for_a_look(form, gpus, local_host, tmp_path):
    found = look(Host("local", Without(form, local_host.carrier), sys.executable), tmp_path)
    assert all(uuid in found["probe"]["nvidia"]["answers"][0]["stdout"] for uuid in gpus.uuids)
    assert found["leases"]["leases"] == []


def test_a_module_that_is_imported_late_is_compiled_from_its_source(local_host, tmp_path):
    local_host.carrier.variables["GPUPOOL_CPU_ONLY"] = "1"
    assert look(local_host, tmp_path)["probe"]["cpu_only"]
    with pytest.raises(Unreachable, match="no reply"):
        look(Host("local", Without("sources", local_host.carrier), sys.executable), tmp_path)


def test_a_bug_on_the_host_is_reported_with_its_place(local_host):
    with pytest.raises(Unreachable, match=r'(?s)probe_nvidia\.py", line \d+.*TypeError'):
        local_host.call(probe_nvidia.reported_pids, None)
