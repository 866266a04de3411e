"""What one line of a job's log says: who wrote it, and whether it is an error or a sign of progress."""

from __future__ import annotations

import re

# Kinds of error, from the likeliest cause to the least likely.
RAISED, LOGGED, FOLLOW_ON, VAGUE, WRAPPER = "raised", "logged", "follow_on", "vague", "wrapper"
TRACEBACK = "Traceback (most recent call last)"
ENOUGH_PROGRESS = 3
# Every line that `kind_of` takes for an error has one of these.
CUES = (
    *("error", "exception", "traceback", "fatal", "critical", "fail", "killed", "abort", "panic", "segmentation"),
    *("core dumped", "illegal", "not found", "no such", "denied", "no space", "quota", "out of memory", "oom-kill"),
    *("oom_kill", "undefined", "terminate called", "watchdog", "nccl warn", "cannot", "can't", "could not", "unable"),
    *("interrupt", "unbound", "bad interpreter", "no module named", "no solution found"),
    *("错误", "失败", "未找到命令", "已杀死", "没有那个文件", "权限不够", "没有空间"),
)

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B")
# tqdm ends no line, so whatever is written next follows its bar.
_BAR_BEFORE = re.compile(r".{0,400}?\[\d[\d:]*[<,][^\]]{0,40}?(?:/s|s/it)[^\]]{0,300}\] *(?=[^\s\]])")
# bash reports a signal with the whole command, whose words mean nothing here.
_COMMAND_AFTER = re.compile(r"(?<=\d )([A-Z][a-z]+(?: [a-z]+){0,2}|已杀死|段错误)  .*")
# torchrun and its --tee, mpirun --tag-output, Ray, and srun --label.
_SOURCE = re.compile(r"(?:\[(?:rank|default) ?\d+\]: ?|\[\d+,\d+\]<std\w+>: ?|\([^\n]{0,80}?pid=\d+[^)]*\) | *\d+: )+")
_GROUP_MARGIN = re.compile(r"^ +\| ")
_EXCEPTION = re.compile(r"(?:E +)?(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?:\(\w+\))?(?:: |$)|KeyboardInterrupt$")
_HARMLESS = re.compile(
    r"unable to register cu\w+ factory|computation placer already|dependency resolver does not|cannot be preloaded"
    # DeepSpeed's probes, on being imported.
    r"|^df: \S+/\.triton|cannot find -l(?:aio|cufile)|libcufile\.so: undefined reference"
    r"|\b(?:retrying|will retry|falling back|fall(?:s|ing)? ?back to|ignored|ignoring|skipping)\b"
)
_LEVEL = re.compile(
    r"(?<![\w/.-])(?:(?P<mild>(?:(?<!NCCL )WARN(?:ING)?|INFO|DEBUG)\b|\w*[Ww]arning[:\]]|[WI]\d{4} |[WI] (?=\w+/)|警告)"
    r"|(?:ERROR|FATAL|CRITICAL)(?![\w=])|[EF]\d{4} |(?i:(?:fatal )?error|fatal)(?:\[\w+\])?: )"
)
_WRAPPER = re.compile(
    r"childfailederror|calledprocesserror|raytaskerror|processraisedexception|exceptiongroup: |elastic[./]"
    r"|caught \w+ in (?:dataloader|replica|pin memory)|make(?:\[\d+\])?: \*\*\*|ninja: build stopped|^failed: "
    r"|subprocess-exited|failed (?:to build|building) |could not build wheels|error compiling objects|\.py failed$"
    r"|exit(?:ed|s)?(?: with)?[ _]?(?:exit |return )?(?:code|status)|ld returned \d|srun: error: .*task|^failures:"
    r"|error executing job|error_file:|root cause|job entrypoint command failed|originates from a subprocess"
    r"|(?:^|\d )aborted(?:$|  | \(core)"
)
_FOLLOW_ON = re.compile(
    r"watchdog(?!')|collective operation timeout|nccl communicator was aborted|ncclremoteerror|remote process exited"
    r"|some nccl operations have failed|taking the entire process down|connection (?:reset|closed) by (?:remote )?peer"
    r"|broken ?pipe|eoferror$|signalexception|failed to recv|tcpstore|keyboardinterrupt|terminate called after"
    r"|exception raised from|fatal python error: aborted|exited unexpectedly"
    r"|actordiederror|rayactorerror|workercrashederror|brokenprocesspool"
)
_CRASH = re.compile(
    r"segmentation fault|(?:^|\d +)(?:killed|bus error|illegal instruction|floating point exception)(?:$|  | \(core)"
    r"|signal \d+ \(sig(?:kill|segv|bus|ill|fpe)\)|oom[-_]kill|^fatal python error|panicked at|^panic: |^what\(\): "
    r"|assertion .{1,300} failed|(?:^|\d +)(?:已杀死|段错误)|^cuda error(?: at |: )"
)
_TOOL = re.compile(
    r"^\S+: (?:.*: )?(?:command not found|not found|no such file or directory|permission denied|unbound variable"
    r"|no space left on device|disk quota exceeded|exec format error)$|^\S+: .*(?:bad interpreter|can't open file"
    r"|cannot execute|error while loading shared|symbol lookup error|undefined reference to|syntax error)"
    r"|^\S+?(?::\d+){1,2}: (?:fatal )?error\b|^\S+\(\d+\): (?:catastrophic )?error\b|^[\w./+-]+: (?:fatal )?error: "
    r"|^nvcc fatal|^gpupool: cannot|^\S+: no module named|^\S+: \d+: .*(?:can't|cannot) "
    r"|^× no solution found|[:：] ?(?:未找到命令|没有那个文件或目录|权限不够|设备上没有空间)$"
)
_VAGUE = re.compile(
    r"(?<![\w=/-])(?:failed to|(?<!\d )(?<!none )failed(?![\w=]|: ?\d)|cannot|could not|unable to|out of memory"
    r"|terminate called|watchdog caught|aborted|no space left"
    r"|permission denied|no such file|not found|nccl warn)"
    r"|(?:错误|失败)(?!率|(?:数量?|次数)?[:： ]*\d)"
)
# "val error: 0.12" and "Error: none" are measurements.
_FIGURE = re.compile(r"(?:[-+\d.e%]+|none|null|nan|false)(?:$|[,;|]| +[\w/]+ ?[:=]| \|)", re.IGNORECASE)
_BAR = re.compile(r"\d%\||\d(?:it/s|s/it)")
_PROGRESS = re.compile(
    r"(?<![a-z])(?<! at )(?<!^at )(?:(?:step|epoch|iter|iteration|batch)[\s:=#\[(]{1,4}\d|loss['\"]?[\s:=]{1,4}\d"
    r"|(?:retrying|will retry|falling back|continuing|recovered|skipping)\b)"
)


def split_source(line: str) -> tuple[str, str]:
    """The mark of the rank or worker that wrote it, and its own text without colours or a bar before it."""
    line = _COLOUR.sub("", line).rstrip()
    if ("/s" in line or "s/it" in line) and (progress := _BAR_BEFORE.match(line)):
        label = _SOURCE.match(line)
        line = (label[0] if label else "") + line[progress.end() :]
    source = _SOURCE.match(line)
    return (source[0].strip(), line[source.end() :]) if source else ("", _GROUP_MARGIN.sub("", line))


def kind_of(text: str) -> str | None:
    """None for a line that is no error. A digit's value never matters, so a scan judges each shape of line once."""
    lowered = text.lower()
    if not any(cue in lowered for cue in CUES):
        return None
    text = _COMMAND_AFTER.sub(r"\1", text.strip()) if is_crash(text) else text.strip()
    lowered = text.lower()
    named = _EXCEPTION.match(text)
    if named and not (text.startswith("Error") and _FIGURE.match(text[named.end() :] or "none")):
        return kind_of_exception(text)
    level = _LEVEL.search(text)
    if (level and level["mild"]) or _HARMLESS.search(lowered):
        return None
    if _CRASH.search(lowered) or _TOOL.search(lowered):
        return kind_of_exception(text)
    is_logged = level and not (level[0].endswith(": ") and _is_measurement(text, level))
    if is_logged or _VAGUE.search(lowered):
        return kind_of_exception(text, LOGGED if is_logged else VAGUE)
    return None


def kind_of_exception(text: str, otherwise: str = RAISED) -> str:
    lowered = text.lower()
    # NCCL's watchdog also reports the errors of its own rank.
    if _FOLLOW_ON.search(lowered) and not re.search("cuda error|out of memory", lowered):
        return FOLLOW_ON
    return WRAPPER if _WRAPPER.search(lowered) else otherwise


def is_crash(text: str) -> bool:
    return bool(_CRASH.search(text.strip().lower()))


def progress_in(text: str) -> int:
    """A bar counts for little, since tqdm draws it once more as its program dies."""
    if text.startswith("wandb:"):  # It sums up the steps as its program dies.
        return 0
    return 1 if _BAR.search(text) else ENOUGH_PROGRESS if _PROGRESS.search(text.lower()) else 0


def _is_measurement(text: str, level: re.Match[str]) -> bool:
    return bool(_FIGURE.match(text[level.end() :].lstrip()))
