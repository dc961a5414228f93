"""The two promises: earlier releases' samples still run, and what those releases stored opens.

The releases are taken from git's history. `make test-releases` runs this file.
"""

import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import a2a_wire
from a2a_wire import from_binary, from_json, read_jsonl, to_json
from support.pages import each_language_of, pages_in
from support.processes import ROOT, python, run, serving
from support.samples import VALID_V1, class_of, message_json, payloads, task_json

COMMITS = {"0.1.0": "4d3ae38", "0.2.0": "a2f21ca", "0.3.0": "e0f235d"}
AGENTS = {
    "0.1.0": ["examples/agent.py"],
    "0.2.0": ["examples/sqlite_agent.py", "--db", ":memory:", "--allow-webhook", "127.0.0.1"],
    "0.3.0": ["examples/agent.py", "--allow-webhook", "127.0.0.1"],
}
# The changelog's upgrade steps, as they apply to a sample: (release, page): [(old, new)].
UPGRADES = {
    ("0.2.0", "docs/logging.md"): [("example.com/hook?***", "example.com/***?***")],
    ("0.2.0", "docs/recipes/authentication.md"): [
        ('"Welcome", card)', '"Welcome", card, owner=lambda call: "me")')
    ],
}

_folder = tempfile.TemporaryDirectory()


def extracted(version):
    tree = Path(_folder.name, version)
    tree.mkdir()
    run("git", "archive", "--output", tree / "tree.tar", COMMITS[version], cwd=ROOT)
    run("tar", "xf", "tree.tar", cwd=tree)
    return tree


TREES = {version: extracted(version) for version in COMMITS}
PAGES = [page for tree in TREES.values() for page in pages_in(tree) if page.needs != "nginx"]


def teardown_module():
    _folder.cleanup()


@pytest.fixture(scope="module")
def agents():
    """Each release's own example agent, running on today's library."""
    with ExitStack() as stack:
        yield {
            version: stack.enter_context(serving(sys.executable, *command, cwd=TREES[version])).url
            for version, command in AGENTS.items()
        }


@each_language_of([page for page in PAGES if page.needs != "nginx"])
def test_samples(page, language, agents, tmp_path):
    version = page.root.name
    for old, new in UPGRADES.pop((version, page.name), []):
        assert old in page.text
        page.path.write_text(page.text.replace(old, new), "utf-8")
    page.run(language, agents[version], tmp_path)


STORE = """
import json, pathlib, a2a_wire
assert pathlib.Path(a2a_wire.__file__).is_relative_to({tree!r})
for number, (name, tree) in enumerate(json.loads(pathlib.Path("input.json").read_text())):
    message = a2a_wire.from_dict(tree, getattr(a2a_wire, name), **{options})
    pathlib.Path(f"{{number}}.json").write_text(a2a_wire.to_json(message), "utf-8")
    pathlib.Path(f"{{number}}.bin").write_bytes(a2a_wire.to_binary(message))
    a2a_wire.write_jsonl(f"{{number}}.jsonl.gz", [message])
"""
NEWER = {"big": 2**70, "tiny": 1e-300, "text": "é\u2028😀", "list": [None, {}, 1.0]}
WITH_KEPT_FIELDS = [
    ("Task", task_json("HELD", generation="7", newer=NEWER)),
    ("Task", task_json(history=[message_json(role="ROLE_ORACLE", newer=NEWER)])),
    ("Message", message_json(parts=[{"table": NEWER}, {"data": [0] * 50_000, "newer": None}])),
    ("StreamResponse", {"timelineUpdate": NEWER}),
]


@pytest.mark.parametrize("version", COMMITS)
def test_what_was_stored_opens_whole(version, tmp_path):
    inputs = [
        (sample["type"], tree)
        for sample in VALID_V1
        if class_of(sample).DESCRIPTOR.file is a2a_wire.Task.DESCRIPTOR.file
        for tree in payloads(sample)
    ]
    options = {"validate": False}
    if version != "0.1.0":
        inputs += WITH_KEPT_FIELDS
        options["keep_unknown"] = True
    (tmp_path / "input.json").write_text(json.dumps(inputs))
    tree = TREES[version]
    paths = {**os.environ, "PYTHONPATH": f"{tree / 'src'}{os.pathsep}{tree / 'generated'}"}
    python(STORE.format(tree=str(tree), options=options), cwd=tmp_path, env=paths)

    assert len(inputs) > 100
    for number, (name, _) in enumerate(inputs):
        cls, text = getattr(a2a_wire, name), (tmp_path / f"{number}.json").read_text("utf-8")
        opened = [
            from_json(text, cls, **options),
            from_binary((tmp_path / f"{number}.bin").read_bytes(), cls, **options),
            *read_jsonl(tmp_path / f"{number}.jsonl.gz", cls, **options),
        ]
        assert list(map(to_json, opened)) == [text] * 3
