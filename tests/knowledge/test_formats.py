import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import files
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.rows import check_row
from gpupool import BadInput

PIECES = [
    *"\n\n\n \t#`*_-:,'\"[{|>\\<&!\x1b\x85\u2028\ufeff\xa0😀",
    *("```", "````", "```verbatim\n", "~~~", "\n## ", "\n### Workaround\n", "---", "===", "    ", "- key: ", "Fix: "),
    *("显存不足", "no", "null", "1.10", "text", "Description", "CUDA"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip)


@pytest.mark.parametrize("file_format", ["jsonl", "json", "yaml", "markdown"])
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.fixed_dictionaries(dict.fromkeys(("title", "description", "workaround", "source", "tags"), TEXTS)))
def test_any_text_comes_back(file_format, content):
    stored = {
        name: value for name, value in check_row(content | {"tags": content["tags"][:60]}).fields.items() if value
    }
    entries = files.parse(files.render([stored, stored], file_format), file_format)
    assert [check_row(entry.content).fields for entry in entries] == [stored, stored]


HAND_WRITTEN = {
    "subheadings": """---
title: Our wiki
---
# Known problems

Add yours below.

## Network

### NCCL hangs ###

- **Severity**: Critical
- Tags: `nccl`, `net`
- Owner: the admins

#### Symptoms

It hangs.

#### Fix

```sh
# in the job
export NCCL_P2P_DISABLE=1
```

---
""",
    "labels": """NCCL hangs
----------
It hangs.

**Workaround:**
```sh
# in the job
export NCCL_P2P_DISABLE=1
```
Severity: critical
Tags: #nccl #net
""",
    "list": """# NCCL hangs
* 现象：It hangs.
* 解决方法：
  ```sh
  # in the job
  export NCCL_P2P_DISABLE=1
  ```
* 严重程度：critical
* 标签：
  * nccl
  * net
""",
}
YAML = {
    "wrapped": """defaults: &usual {severity: critical}
pitfalls:
  - <<: *usual
    Title: NCCL hangs
    description: >
      It
      hangs.
    server:
    workaround: |
      ```sh
      # in the job
      export NCCL_P2P_DISABLE=1
      ```
    tags: nccl, net
""",
    "single": """title: NCCL hangs # since May
description: It hangs.
fix: ["```sh", "# in the job", export NCCL_P2P_DISABLE=1, "```"]
severity: CRITICAL
tags: [nccl, net]
---
""",
}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize("style", [*HAND_WRITTEN, *YAML])
def test_hand_written_files_say_the_same(pool, load, style, saved):
    load("yml" if style in YAML else "md", saved((HAND_WRITTEN | YAML)[style]))
    (found,) = pool.pitfalls()
    assert (found.title, found.description, found.severity) == ("NCCL hangs", "It hangs.", "critical")
    assert (found.workaround, found.tags) == ("```sh\n# in the job\nexport NCCL_P2P_DISABLE=1\n```", ["nccl", "net"])


def test_a_pasted_log_stays_in_its_text(pool, load):
    log = "- RuntimeError: no\nserver: 10.0.0.1\nDriver: 550\n\n### Log\n\n    Fix: indented"
    load("md", f"## t\n- tags:\n\n{log}\n\nWorkaround: w\n")
    assert pool.pitfall("t").description == log


def test_yaml_and_json_keep_numbers_and_words_as_written(pool, load):
    load("yml", "- {key: 007, title: no, description: 1.10, workaround: 12:30, tags: [on], cuda: 12.10, verified: no}")
    found = pool.pitfall("007")
    assert (found.title, found.description, found.workaround, found.tags) == ("no", "1.10", "12:30", ["on"])
    assert (found.seen_on.cuda, found.verified) == ("12.10", False)
    load("json", '[{"key": 1, "title": "t", "description": "d", "workaround": "w", "cuda": 12.10, "source": NaN}]')
    assert pool.pitfall("1").seen_on.cuda == "12.10"


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("yml", "- title: t\n  description: RuntimeError: no\n", "line 2.*goes in quotes"),
        ("yml", "- title: t\n  description: d\n  title: u\n", "line 3: 'title' is given twice"),
        ("yml", "- title: t\n  workaround: !pip install x\n", "line 2: YAML reads a word that starts with ! as a tag"),
        ("yml", "- title: t\n  workaround: {{ x }}\n", "line 2.*goes in quotes"),
        ("yml", "- title: t\n  description: \x1b[31m\n", "line 2.*control characters"),
        ("yml", "- title:\xa0t\n  description: d\n", "line 2.*no-break"),
        ("yml", "[" * 50, "nested too deeply"),
        ("md", "## a\nd\n\nFix: w\n\n## b\nd\n", r"line 6 \(row 2\): it has no workaround"),
        ("md", "## a\nd\n\nFix: w\n\nb\n\nFix: w\n", "line 8: the pitfall of line 1 already has its workaround"),
        ("md", "## a\nd\n\nFix:\n```\nw\n\n## b\n", "line 5: this code fence is never closed"),
        ("md", "Just some notes.\n", "no pitfall was found"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_ambiguous_is_refused_with_its_line(load, suffix, text, message):
    with pytest.raises(BadInput, match=message):
        load(suffix, text)
