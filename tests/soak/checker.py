"""The invariants. Each reads a `History` and what `ending.wind_up` found, and yields what is wrong."""

import re
from collections import Counter, defaultdict

from .holds import claim_holds, job_holds

# A tick goes on past a step that crashes, and reports the exception's repr.
_CRASH = re.compile(r"Traceback \(most recent|: \w+(Error|Exception)\(")


def check(history, final):
    found = (f"{name}: {finding}" for name, invariant in INVARIANTS.items() for finding in invariant(history, final))
    return list(dict.fromkeys(found))


def two_holders(history, final):
    on_card = defaultdict(list)
    for hold in sorted(claim_holds(history) + job_holds(history), key=lambda hold: hold.start):
        for gpu in hold.gpus:
            earlier = on_card[hold.server, gpu] = [each for each in on_card[hold.server, gpu] if each.end > hold.start]
            for other in earlier:
                if other.holder != hold.holder and (other.exclusive or hold.exclusive):
                    yield f"{gpu} of {hold.server} went to {hold.holder} while {other.holder} had it"
            earlier.append(hold)


def lost_writes(history, final):
    for check in (_lost_records, _lost_notes, _lost_claims, _lost_releases):
        yield from check(history, final)
    for name, memory in final["memories"].items():
        if not memory["audit_intact"]:
            yield f"the audit chain of the memory {name} is broken"


def _lost_records(history, final):
    for each in history.acknowledged("pitfall", "job", "backup", "tick"):
        memory, asked = final["memories"][each.memory], each.arguments
        if each.kind == "pitfall" and memory["pitfalls"].get(asked["title"]) != asked["text"]:
            yield f"the pitfall {asked['title']!r} is gone or changed"
        if each.kind == "job" and asked["job"] not in memory["jobs"]:
            yield f"the job {asked['job']} is not on record"
        for backup in [each.result["id"]] if each.kind == "backup" else each.result.get("backups", []):
            if backup not in memory["backups"]:
                yield f"the backup {backup} is not in the index"


def _lost_notes(history, final):
    """A note has one writer. It holds that one's last acknowledged text, or a later one that got no answer."""
    possible = {}
    for write in history.of("note"):
        key = write.memory, "{server} {topic}".format(**write.arguments)
        earlier = [] if write.acknowledged else possible.get(key, [None])
        possible[key] = [*earlier, write.arguments["text"]]
    for (memory, note), texts in possible.items():
        if (found := final["memories"][memory]["notes"].get(note)) not in texts:
            yield f"the note {note} is {found!r}, and not {texts[0]!r}"


def _lost_claims(history, final):
    """A claim that is surely in force can be extended, and at the end is in its memory and on its host."""
    holds, found = defaultdict(list), final["before_tick"]
    for hold in claim_holds(history):
        holds[hold.holder].append(hold)
    for refused in (each for each in history.of("extend") if "claim again" in each.error):
        if any(hold.start <= refused.start and refused.end < hold.end for hold in holds[refused.arguments["claim"]]):
            yield f"a claim ended before its time: {refused.error}"
    for claim in (claim for claim, own in holds.items() if any(hold.end > found["time"] for hold in own)):
        if not any(each["id"] == claim and each["state"] == "active" for each in found["claims"]):
            yield f"the claim {claim} is not active in its memory"
        if not any(each["id"] == claim and each["remaining_seconds"] > 0 for each in found["leases"]):
            yield f"the claim {claim} is overdue or gone on its host"


def _lost_releases(history, final):
    released, found = {each.result["id"] for each in history.acknowledged("release")}, final["before_tick"]
    for claim in found["claims"]:
        if claim["id"] in released and claim["state"] != "ended":
            yield f"the claim {claim['id']} was released, and is {claim['state']} again"


def bad_backups(history, final):
    """An agent's backup has what its workspace had when it was asked for, and a job's has what the job left."""
    promised = {each.result["id"]: {each.arguments["content"]} for each in history.acknowledged("backup")}
    versions = defaultdict(set)
    for each in history.of("backup"):
        versions[each.arguments["workspace"]].add(each.arguments["content"])
    for memory in final["memories"].values():
        for id, backup in memory["backups"].items():
            if "error" in backup:
                yield f"{id} does not restore: {backup['error']}"
            elif backup["content"] not in (promised.get(id) or versions[backup["workspace"]] or {backup["source"]}):
                yield f"{id} restores other bytes than {backup['workspace']} had"


def leftovers(history, final):
    """Only a job that the last tick itself started may hold anything."""
    found = final["after_tick"]
    new = {claim["id"] for claim in found["claims"] if claim["run_id"] in final["started"]}
    for claim in (each for each in found["claims"] if each["id"] not in new):
        yield f"the {claim['state']} claim {claim['id']} ({claim['task']}) is still in its memory"
    for lease in (each for each in found["leases"] if each["id"] not in new and not each["lapsed"]):
        yield f"the lease {lease['id']} ({lease['task']}) is still on {lease['server']}"


def jobs_started_twice(history, final):
    starts = Counter(start["job"] for start in history.job_starts)
    return (f"{job} started {count} times" for job, count in starts.items() if count > 1)


def crashes(history, final):
    yield from history.mishaps
    for each in history.operations.values():
        for said in [each.error, *each.result.get("failures", [])]:
            if _CRASH.search(said):
                yield f"{each.kind} {each.id}: {said}"


INVARIANTS = {
    "two holders": two_holders,
    "lost write": lost_writes,
    "bad backup": bad_backups,
    "left over": leftovers,
    "started twice": jobs_started_twice,
    "crash": crashes,
}
