"""What a job's record alone says about how it ended."""

from __future__ import annotations

from ..memory.records import Run

_CAUSES = {
    "out_of_memory": "It was killed for running out of RAM",
    "time_limit": "It was stopped at its time limit",
    "set_up": "It never started, because setting it up failed",
    "dependency": "It never started, because a job that it waited for did not succeed",
}
_STATES = {
    "cancelled": "It was cancelled",
    "lost": "It ended without an exit code",
    "unknown": "Its state is not known, and it may still be running",
    "pending": "It has not started yet",
    "succeeded": "It succeeded, so there is nothing to diagnose",
}
# By Linux's numbers, which a controller's own `signal` module may not have.
_EXIT_CODES = {
    126: "a command that could not be run, as without the executable bit",
    127: "a command that was not found",
    129: "SIGHUP: its terminal or session closed",
    130: "SIGINT: it was interrupted, as by Ctrl-C",
    132: "SIGILL: a binary was built for another CPU",
    134: "SIGABRT: native code aborted",
    135: "SIGBUS: often a full /dev/shm, or a mapped file that shrank",
    136: "SIGFPE: an arithmetic fault in native code",
    137: "SIGKILL: someone killed it, or the kernel did for want of RAM",
    139: "SIGSEGV: a segmentation fault in native code",
    141: "SIGPIPE: it wrote to a pipe that nothing read any more",
    143: "SIGTERM: something asked it to stop",
    152: "SIGXCPU: it passed its limit of CPU time",
    153: "SIGXFSZ: a file passed the limit on size",
}


def ending_of(run: Run) -> str:
    said = _CAUSES.get(run.cause or "") or _STATES.get(run.state)
    if said is None:
        said = "It failed" + (f" with exit code {run.exit_code}" if run.exit_code is not None else "")
        if meaning := _EXIT_CODES.get(run.exit_code or 0):
            said += f", which stands for {meaning}"
            if (run.reason or "").endswith(meaning.partition(":")[0]):  # It would only name the signal again.
                return f"{said}."
    reason = (run.reason or "").rstrip(".") if run.state != "succeeded" else ""
    if reason.lower().startswith(said.lower()):  # It says the same, and more.
        return f"{said}{reason[len(said) :]}."
    return f"{said} ({reason})." if reason else f"{said}."
