"""The shortcuts that keep a long past from slowing commands give the answers of reading everything."""

import io
import json
import random

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import memory_folder
from ansible_collections.gpupool.core.plugins.module_utils.errors import PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import excerpt
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.excerpt import FEWEST_ROWS, shown_knowledge
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import Knowledge
from ansible_collections.gpupool.core.plugins.plugin_utils.memory import backwards
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Note, Pitfall, Run, Server


@pytest.fixture
def context(tmp_path):
    return Context(tmp_path / "memory", "ada")


@pytest.mark.parametrize("block", [1, 7, 64, 1 << 18])
def test_a_log_reads_the_same_from_its_end(monkeypatch, block):
    monkeypatch.setattr(backwards, "BLOCK_BYTES", block)
    chance = random.Random(block)
    for _ in range(200):
        texts = ("".join(chance.choices("ab显", k=chance.randrange(30))) for _ in range(chance.randrange(8)))
        lines = [json.dumps({"format": 1, "text": text}, ensure_ascii=False) for text in texts]
        ended = "".join(line + chance.choice(["\n", "\r\n", "\n\n", "\n \n"]) for line in lines)
        log = (chance.choice(["", "\n"]) + ended + chance.choice(["", '{"format": 1, "text": "aab'])).encode()
        for wanted in ("", "aab", "显显", "}", "absent"):
            forwards = memory_folder.parse_log((line for line in io.BytesIO(log) if wanted.encode() in line), "log")
            assert list(backwards.newest_first(io.BytesIO(log), "log", wanted)) == forwards[::-1]


@pytest.mark.parametrize("number", [1, 2, 4])
def test_a_damaged_line_is_named_when_it_is_reached(monkeypatch, number):
    monkeypatch.setattr(backwards, "BLOCK_BYTES", 20)
    log = b"".join(b"{cut\n" if each == number else b'{"format": 1}\n' for each in range(1, 6))
    entries = backwards.newest_first(io.BytesIO(log), "log", "")
    assert next(entries) == {}
    with pytest.raises(PoolError, match=f"line {number} of log is damaged"):
        list(entries)


def test_the_newest_finished_record_of_an_id_is_found(context):
    assert context.memory.last_archived(Run, "a") is None
    for run_id, name in (("a", "first"), ("a", "second"), ("b", '"id": "a"')):
        run = Run(id=run_id, name=name, agent="ada", command=[], created_at=context.now(), versions={"id": "a"})
        context.change(lambda transaction, run=run: transaction.archive(run, "run.close"))
    assert context.memory.last_archived(Run, "a").name == "second"
    assert context.memory.last_archived(Run, "c") is None


def test_the_excerpt_shows_what_the_whole_document_does_and_follows_it(context, monkeypatch):
    chance, now = random.Random(0), context.now()
    servers = [Server(id=f"s{n}", name=f"s{n}", created_at=now, provider=(None, "AutoDL")[n % 2]) for n in range(3)]
    scopes = [{}, {"provider": "autodl"}, {"provider": "vast"}, {"server_id": "s0"}, {"server_id": "s1"}]

    def add(numbers, **fixed):
        def enter(transaction):
            for number in numbers:
                drawn = {"severity": chance.choice(["critical", "warning", "info"]), "verified": chance.random() < 0.7}
                drawn |= {"votes": {"bob": chance.random() < 0.5}, **chance.choice(scopes), **fixed}
                texts = dict.fromkeys(("id", "title", "description", "workaround", "author"), f"p{number}")
                transaction.save(Pitfall(created_at=now, **texts, **drawn), "pitfall.add")
            texts = dict.fromkeys(("id", "server_id", "server", "topic", "text", "author"), "s2")
            transaction.save(Note(updated_at=now, **texts), "note.set")

        context.change(enter, "knowledge")

    def shown(knowledge):
        return [(knowledge.pitfalls_for(server), knowledge.notes_for(server)) for server in servers]

    earlier = None
    for numbers, fixed in ((range(FEWEST_ROWS), {}), ([-1], {"server_id": "s2"})):
        add(numbers, **fixed)
        whole = shown(Knowledge(context.knowledge()))
        assert earlier != whole == shown(shown_knowledge(context.memory))
        with monkeypatch.context() as patch:
            patch.setattr(context.memory, "read", lambda document: pytest.fail(f"{document} was read whole"))
            assert shown(shown_knowledge(context.memory)) == whole
        earlier = whole

    with open(f"{context.memory.folder}/knowledge.json", "r+") as document:
        document.truncate(100)
    with pytest.raises(PoolError, match="damaged"):
        shown_knowledge(context.memory)


def test_the_excerpt_forgets_what_is_removed_from_a_memory_that_has_become_small(context, monkeypatch):
    shown_note = Note(
        id="n", server_id="s", server="s", topic="door", text="code 4711", author="ada", updated_at=context.now()
    )
    context.change(lambda transaction: transaction.save(shown_note, "note.set"), "knowledge")
    with monkeypatch.context() as patch:
        patch.setattr(excerpt, "FEWEST_ROWS", 1)
        shown_knowledge(context.memory)
    assert "4711" in str(context.memory.read_cache("seen-knowledge.json"))
    context.change(lambda transaction: transaction.delete(shown_note, "note.remove"), "knowledge")
    shown_knowledge(context.memory)
    assert "4711" not in str(context.memory.read_cache("seen-knowledge.json"))
