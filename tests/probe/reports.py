"""Raw reports for the parsers, in the shape that `probe.collect` returns."""

from ansible_collections.gpupool.core.plugins.plugin_utils.probe.parse import parse_probe

GPU_HEADER = "index, uuid, memory.used [MiB], memory.total [MiB], temperature.gpu, name\n"
APPS_HEADER = "gpu_uuid, pid, used_gpu_memory [MiB], process_name\n"


def answer(query, stdout, status=0):
    return {"query": query, "card": None, "status": status, "stdout": stdout, "stderr": ""}


def parse_answers(*answers):
    return parse_probe({"nvidia": {"timeout": 5, "stuck": False, "answers": list(answers)}})


def parse_amd_answers(*answers):
    return parse_probe({"nvidia": None, "amd": {"tool": "rocm-smi", "answers": list(answers)}})
