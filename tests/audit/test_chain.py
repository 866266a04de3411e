import json
import os
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import memory_chain, memory_folder
from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import verify_audit
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.merge import merge_memory
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.snapshots import restore_snapshot, save_snapshot
from tests.memory.crashes import survives
from tests.memory.rows import add, add_server


def fill(context, pairs=3):
    """Both documents take turns."""
    for number in range(pairs):
        add(context, f'title {number} "chain": "显存')
        add_server(context, f"lab{number}", host=f"10.0.0.{number}")
    return context


@pytest.fixture
def context(tmp_path):
    return fill(Context(tmp_path / "memory", "ada"))


def rewrite(context, change):
    log = Path(context.memory.folder, "audit.jsonl")
    log.write_text("".join(change(log.read_text().splitlines(keepends=True))))


def problems(context, head=None):
    return [(each.line, each.kind) for each in verify_audit(context, head).problems]


def bare(line):
    return json.dumps({name: value for name, value in json.loads(line).items() if name != "chain"})


def forged(after, line):
    """A line of another agent's, with a hash that is right for following `after`."""
    link = memory_chain.link_of(after.encode())
    head = memory_chain.Head(link.number, link.digest)
    return memory_chain.extend(head, [bare(line).replace("ada", "eve")])[0][0] + "\n"


def replaced(lines, index, line):
    return [*lines[:index], line, *lines[index + 1 :]]


TAMPERING = {
    "edited": (lambda all: replaced(all, 2, all[2].replace("ada", "eve")), [(3, "edited")]),
    "edited and hashed again": (lambda all: replaced(all, 2, forged(all[1], all[2])), [(3, "edited")]),
    "the last hashed again": (lambda all: replaced(all, 5, forged(all[4], all[5])), [(6, "edited")]),
    "first missing": (lambda all: all[1:], [(1, "missing")]),
    "two missing": (lambda all: all[:2] + all[4:], [(3, "missing")]),
    "end cut off": (lambda all: all[:-1], [(6, "missing")]),
    "emptied": (lambda all: [], [(1, "missing")]),
    "swapped": (lambda all: [all[0], all[2], all[1], *all[3:]], [(3, "reordered")]),
    "repeated": (lambda all: [*all[:3], all[1], *all[3:]], [(4, "inserted")]),
    "inserted": (lambda all: [*all[:3], bare(all[1]) + "\n", *all[3:]], [(4, "inserted")]),
    "inserted with a hash": (lambda all: [*all[:2], forged(all[1], all[2]), *all[2:]], [(3, "inserted")]),
    "inserted first": (lambda all: [bare(all[1]) + "\n", *all], [(1, "inserted")]),
    "appended": (lambda all: [*all, bare(all[1]).replace('"op-', '"op-0') + "\n"], [(7, "inserted")]),
    "appended as the last commit's": (lambda all: [*all, bare(all[5]) + "\n"], [(7, "inserted")]),
    "appended with a hash": (lambda all: [*all, forged(all[5], all[0])], [(7, "inserted")]),
    "cut inside a line": (lambda all: [*all[:5], all[5][:40]], [(6, "edited"), (7, "missing")]),
    "all hashes stripped": (lambda all: [bare(each) + "\n" for each in all], [(7, "missing")]),
}


@pytest.mark.parametrize(("change", "expected"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_is_located_and_neither_commits_nor_a_restore_hide_it(context, tmp_path, change, expected):
    assert verify_audit(context).ok
    rewrite(context, change)
    assert problems(context) == expected
    add(context, "later")
    add_server(context, "later")
    assert problems(context)[: len(expected)] == expected
    save_snapshot(context, tmp_path / "saved.gz")
    restored = Context(tmp_path / "restored")
    restore_snapshot(restored, tmp_path / "saved.gz")
    assert problems(restored) == problems(context)


def test_any_changed_byte_is_found(tmp_path):
    context = fill(Context(tmp_path, "ada"), 1)
    data = (tmp_path / "audit.jsonl").read_bytes()
    for place in range(len(data)):
        (tmp_path / "audit.jsonl").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        assert not verify_audit(context).ok, place


def test_only_a_noted_head_shows_a_rewritten_chain(context, tmp_path):
    noted = verify_audit(context).head
    add(context, "later")
    assert problems(context, noted) == []
    rewritten = fill(Context(tmp_path / "rewritten", "eve"), 4)
    assert problems(rewritten) == []
    assert problems(rewritten, noted) == [(6, "head")]


def test_a_memory_from_before_the_chain_stays_readable_and_is_not_covered(context, tmp_path):
    rewrite(context, lambda lines: [bare(each) + "\n" for each in lines])
    for path in Path(context.memory.folder).glob("*.json"):
        content = json.loads(path.read_text())
        del memory_folder.header(content)["audit_head"]
        path.write_text(json.dumps(content))
    before = context.memory.log("audit.jsonl")
    assert verify_audit(context).model_dump(include={"ok", "head"}) == {"ok": True, "head": None}
    save_snapshot(context, tmp_path / "old.gz")
    restored = Context(tmp_path / "restored")
    restore_snapshot(restored, tmp_path / "old.gz")
    add(context, "first of the chain")
    for each in (context, restored):
        result = verify_audit(each)
        assert (result.ok, result.lines, result.not_covered) == (True, 7, 6)
        assert each.memory.log("audit.jsonl")[:6] == before
    rewrite(context, lambda lines: lines[1:])
    assert problems(context) == [(1, "missing")]


def test_a_teammate_who_has_not_upgraded_raises_no_alarm(context, tmp_path, monkeypatch):
    def by_older_release(count):
        with monkeypatch.context() as patch:
            patch.setattr(memory_chain, "extend", lambda head, lines, after: (lines, head))
            patch.setattr(memory_chain, "anchored", lambda meta, head: meta)
            for number in range(count):
                add(context, f"older {count} {number}")

    by_older_release(2)
    assert problems(context) == []
    add_server(context, "between")
    by_older_release(1)
    save_snapshot(context, tmp_path / "saved.gz")
    restored = Context(tmp_path / "restored")
    restore_snapshot(restored, tmp_path / "saved.gz")
    add(context, "later")
    for each in (context, restored):
        result = verify_audit(each)
        assert (result.ok, result.lines, result.later_not_covered) == (True, 11, 3)
        assert "chain" not in "".join(each.memory.log("audit.jsonl")[-1])
    rewrite(context, lambda lines: lines[:8] + lines[9:])
    assert problems(context) == [(10, "missing")]


def test_the_chain_survives_a_crash_at_any_step_and_a_repeat(context):
    for calls in range(100):
        finished = survives(calls, ["fsync", "replace", "unlink"], add, context, f"crash {calls}")
        add_server(context, f"after{calls}")
        assert problems(context) == []
        if finished:
            break
    assert finished and calls > 5
    folder, line = context.memory.folder, {"audit.jsonl": ['{"format": 1}']}
    revision = memory_folder.header(memory_folder.read(folder, "state"))["revision"]
    lines = verify_audit(context).lines
    assert all(memory_folder.commit(folder, "state", revision, "op-twice", {}, line) for _ in range(2))
    assert (verify_audit(context).lines, problems(context)) == (lines + 1, [])


def test_a_damaged_document_does_not_set_the_chain_back(context):
    Path(context.memory.folder, "state.json").write_text("")
    add(context, "while the newest head is damaged")
    assert problems(context) == []


def test_a_merge_goes_on_and_a_forced_restore_goes_back(context, tmp_path):
    early = verify_audit(context).head
    save_snapshot(context, tmp_path / "saved.gz")
    add(Context(tmp_path / "other", "bob"), "theirs")
    merge_memory(context, str(tmp_path / "other"))
    merged = verify_audit(context, early)
    assert merged.ok and merged.lines > 6
    restore_snapshot(context, tmp_path / "saved.gz", force=True)
    add_server(context, "after")
    assert problems(context, early) == []
    (problem,) = verify_audit(context, merged.head).problems
    assert "line 7 says that a snapshot was restored" in problem.message


def test_a_commit_does_not_read_the_log(context):
    log = Path(context.memory.folder, "audit.jsonl")
    os.truncate(log, 1 << 40)  # A hole, which could not be read in any test's time.
    add(context, "after a terabyte")
    with log.open("rb") as file:
        file.seek((1 << 40) + 1)
        assert memory_chain.link_of(file.read()).number == 7
    log.unlink()


def test_over_ssh_the_log_itself_is_checked(lab, user):
    bob = user.colleague("bob", lab.host("keeper", gpus=0))
    assert "no memory" in bob.refusal(2, "audit", "verify")
    fill(user.context(), 1)
    bob.gpupool("pitfall", "add", "--title", "remote", "--description", "d", "--workaround", "w")
    add_server(user.context(), "local")
    head = verify_audit(user.context()).head
    assert "chain" not in bob.json("audit", "list")[0]
    assert f"Lines checked: 4.\nIt holds the noted head {head}" in bob.gpupool("audit", "verify", "--head", head).stdout
    log = user.memory / "audit.jsonl"
    was = log.stat()
    rewrite(user.context(), lambda lines: replaced(lines, 2, lines[2].replace('"bob"', '"ada"')))
    os.utime(log, ns=(was.st_atime_ns, was.st_mtime_ns))  # So bob's copy looks current.
    assert "line 3: edited" in bob.gpupool("audit", "verify", code=1).stdout
    assert "not a head" in user.refusal(2, "audit", "verify", "--head", head[:-1])
