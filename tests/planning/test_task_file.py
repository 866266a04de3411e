import io
import json
from datetime import timedelta

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_file import read_tasks
from gpupool import BadInput


def read(text):
    return read_tasks(io.BytesIO(text.encode()), need_names=True)


@pytest.mark.parametrize(
    "text",
    [
        "- name: no\n  gpus: 2\n  duration: 90m\n  datasets: [a, b]\n",
        "\ufeff# sweep\r\ntasks:\r\n- Name: no\r\n  GPUs: '2'\r\n  for: 90\r\n  dataset: a, b\r\n  ram:\r\n",
        "defaults: {whole: true, duration: 1h30m}\ntasks:\n  no: {gpus: 2, datasets: [a, b]}\n",
        "no:\n  <<: {gpus: 2}\n  duration: 90m\n  datasets: [a, b]\n",
        "---\nname: no\ngpus: 2\nduration: 90m\ndatasets: [a, b]\n---\n",
        json.dumps({"tasks": [{"task": "no", "gpus": 2.0, "duration": 90, "datasets": ["a", "b"]}]}, indent="\t"),
        '[{"name": "no", "gpus": 2, "duration": "90m", "datasets": ["a", "b"],},]',
    ],
)
def test_one_task_as_people_write_it(text):
    (task,) = read(text)
    assert (task.name, task.gpus, task.duration, task.datasets) == ("no", 2, timedelta(minutes=90), ("a", "b"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "there are no tasks"),
        ("- gpus: 2", "task 1: it needs a name"),
        ("- a\n- {name: b, gpu_memroy: 4}", "did you mean 'gpu_memory'"),
        ("- {name: a, duration: 1:30}", "not a duration"),
        ("- {name: a, ram: 64000}", "needs its unit"),
        ("- {name: a, gpus: -1}", r"task 1 \(a\): gpus is a whole number"),
        ("- {name: a, cores: .nan}", "cores is a number"),
        ("- {name: a, gpus: [0, 1]}", "gpus takes one value"),
        ("- {name: a, gpus: 2, whole: yes}", "not both"),
        ("- name: a\n  name: b", "line 2: 'name' is given twice"),
        ("- {name: a, gpus: !!int two}", "gpus is a whole number"),
        ("- gpus:2", "a space after the colon"),
        ("- a\n- name:\xa0b", "line 2: a no-break"),
        ("- a-1\n- {name: a, count: 2}", "two tasks are named 'a-1'"),
        ("- {name: a, count: 999999999}", "up to 10,000 tasks"),
        ("- name: a\n\tgpus: 2", "line 2.*this is not YAML"),
        pytest.param("[" * 500, "nested too deeply", id="deep"),
        pytest.param("#" * 5_000_000, "over the limit", id="big"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)
