"""Masking the secrets in pasted text. Standard library only: every failed task of a playbook passes through here."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from .secret_keys import private_keys
from .secret_settings import is_stand_in, named_values

MASK = "***"
# A shorter value, such as 1 or true, is no secret, and masking it would garble the text.
_SHORTEST_VALUE = 8

Span = tuple[int, int]

# Also as JSON, Python, a shell and `cat -v` spell the escape character.
_COLOUR = r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|\^\[)(?:\[[0-9;?]{0,40}[A-Za-z]|\(B)"
# The start of a word, which an escaped line break or a URL's %3D does not hide.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_WORD = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`]+))"""

# Lower-case cues, one of which the text must hold, and a pattern whose last matched group is the secret.
# Patterns are compiled on first use, so most texts cost a few substring tests.
_TOKENS = (
    (("hf_", "api_org_"), r"(?:hf_(?:oauth_)?|api_org_)[A-Za-z0-9]{30,}"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    (("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"), r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{18,}(?:\.\w\w\.\w{9,})?"),
    (("sk-",), r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,}[\w-]*)"),
    (("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    (("ltai",), r"LTAI[A-Za-z0-9]{12,}"),
    (("xox", "xapp-"), r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}"),
    (("wandb_v1_",), r"wandb_v1_\w{30,}"),
    (("eyj",), r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]+){0,3}"),
    (("aiza", "ya29."), r"AIza[\w-]{30,}|ya29\.[\w-]{20,}"),
    (("pypi-ag", "nvapi-", "dckr_pat_", "tskey-"), r"(?:pypi-Ag|nvapi-|dckr_pat_|tskey-)[\w-]{24,}"),
    (("npm_", "rpa_", "gsk_", "k_live_"), r"(?:npm|rpa|gsk|[sr]k_live)_[A-Za-z0-9]{24,}"),
)
_IN_CONTEXT = (
    (
        ("authorization",),
        r"""(?i)authorization[\\"'\]]{0,4} ?[:=,][ \t]{0,8}b?[\\"']{0,4}(?:"""
        r"""(?:bearer|basic|token|negotiate|ntlm|api-?key) +(?!(?:token|header|auth\w*)\b)([^\s"'`\\,;]+)"""
        r"""|(?:digest|aws4-hmac-sha256|aws|oauth) (\w+[=:][^\n'\\]+)|((?=[\w.+/=-]{0,64}\d)[\w.+/=-]{12,}))""",
    ),
    # A YAML block, an `env:` item of Kubernetes, and a variable whose name alone is too common to go by.
    ((": |", ": >"), r"(?i)(?:password|passphrase|secret|token|api_?key): [|>][+-]?\r?\n[ \t]+(\S+)(?=\r?\n|$)"),
    (("value:",), r"name: \w{0,64}(?:PASSWORD|SECRET|TOKEN|_KEY)\s{1,64}value: " + _WORD),
    (("_key",), r"""[A-Z]_KEY ?[=:] ?["']?((?=[A-Za-z]{0,64}\d)[A-Za-z0-9]{20,}[\w+/=-]*)"""),
    (("bearer",), r"[Bb]earer +((?=[\w.~+/-]{0,64}\d)[\w.~+/-]{16,}=*)"),
    (("cookie",), r"""(?i)cookie[\\"']{0,4}: ?[\\"']{0,4}[\w.-]{1,64}=([^\n"'\\]+)"""),
    (
        ("@",),
        # Neither a port with a path, nor an image's tag with its digest.
        r"""://[^\s/:"']{0,128}:(?!\d+[/?,])([^\s/"']{1,2048}|[^\s@"':]{1,256})@(?!sha256:)(?=[\w\[$<{])""",
    ),
    (("@",), r"https?://((?=[\w-]{0,64}\d)[\w-]{24,})(?::x-oauth-basic|:)?@"),
    (
        ("sig=", "signature=", "credential=", "key=", "keyid="),
        r"(?i)(?:[?&]|&amp;|\\u0026)(?:sig|(?:[a-z-]{1,12}-)?(?:signature|credential)|(?:auth_)?key(?==[\w-]{20})"
        r"""|\w{0,8}accesskeyid)=([^\s&"'`\\<>)]+)""",
    ),
    (("hooks.slack.com",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    (("/api/webhooks/", "/bot/v2/hook/"), r"(?:/api/webhooks/\d+|/bot/v2/hook)/([\w-]{20,})"),
    (("/t/",), r"/t/([a-z]{2}-[0-9a-f-]{36})"),
    (("sshpass",), r"sshpass(?: +(?:-v|-P ?\S{1,40}))* +-p *" + _WORD),
    (("sshpass",), r"""sshpass["'], ?["']-p["'], ?""" + _WORD),
    (("login",), r"(?:docker|podman|skopeo|registry) login [^\n;|&]{0,200}?(?<= )-p[ =]*" + _WORD),
    (("mysql",), r"mysql\w{0,8} [^\n;|&]{0,200}?(?<= )-p" + _WORD),
    (("curl",), r"""curl [^\n;|]{0,400}?(?<= )(?:-u|--(?:proxy-)?user)[ =]*["']?[^\s:"']{1,128}:([^\s"'`]+)"""),
    (("proxy-auth", "proxyauth="), r"""(?:--proxy-auth[ =]+|proxyauth=)["']{0,8}[^\s:"']{1,128}:([^\s"'`,]+)"""),
    (("machine",), r"machine\s{1,16}\S{1,256}\s{1,16}login\s{1,16}\S{1,256}\s{1,16}password[ \t]+(\S+)"),
    # A key of wandb looks like a commit's hash, so only its company gives it away.
    (("wandb",), r"(?i)wandb[^\n]{0,60}?(?:login|key)[^\n]{0,60}?\b((?:local-)?[0-9a-f]{40})\b"),
)


def mask_secrets(text: str) -> str:
    """`text` with each secret replaced by ***. What only stands for one, such as $TOKEN, is left as it is."""
    # A mask can bare the start of a word that was glued to the secret before it.
    while (masked := _mask_once(text)) != text:
        text = masked
    return text


def mask_values(text: str, values: Iterable[str]) -> str:
    """For secrets that are known, and need not look like any. The longest go first, since one may hold another."""
    for value in sorted((each for each in values if len(each) >= _SHORTEST_VALUE), key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def _mask_once(text: str) -> str:
    spans = _among_colours(text) if "[" in text and re.search(_COLOUR, text) else _secrets(text)
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += text[done:start], MASK
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    yield from _tokens(text, lowered)
    for pattern in _cued(_IN_CONTEXT, lowered):
        for found in re.finditer(pattern, text, re.ASCII):
            group = found.lastindex or 0
            if not is_stand_in(found[group]):
                yield found.span(group)
    yield from named_values(text, lowered)
    if "private key" in lowered:
        yield from private_keys(text)


def _tokens(text: str, lowered: str) -> Iterator[Span]:
    for pattern in _cued(_TOKENS, lowered):
        yield from (found.span() for found in re.finditer(f"{_START}(?:{pattern})", text, re.ASCII))


def _cued(rules: tuple[tuple[tuple[str, ...], str], ...], lowered: str) -> set[str]:
    return {pattern for cues, pattern in rules for cue in cues if cue in lowered}


def _among_colours(text: str) -> Iterator[Span]:
    """A colour code may cut a secret in two, as grep's does, or be all that parts it from the word before."""
    places, shifts = [0], [0]
    for code in re.finditer(_COLOUR, text):
        places.append(code.start() - shifts[-1])
        shifts.append(shifts[-1] + len(code[0]))
    for start, end in _secrets(re.sub(_COLOUR, "", text)):
        yield start + shifts[bisect_right(places, start) - 1], end + shifts[bisect_right(places, end - 1) - 1]
    spaced = re.sub(_COLOUR, lambda code: " " * len(code[0]), text)
    yield from _tokens(spaced, spaced.lower())
