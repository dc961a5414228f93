"""Runs the samples of each page in order, against the example agent."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from a2a_wire.bindings import errors
from support.processes import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if samples(p, language)], ids=lambda p: p.name
    )


def script(page, language, url):
    return "\n".join(samples(page, language)).replace("http://127.0.0.1:8000", url)


@pages_with("python")
def test_python_samples(page, example_agent, tmp_path):
    run(sys.executable, "-c", script(page, "python", example_agent), cwd=tmp_path)


@pages_with("sh")
def test_shell_samples(page, example_agent, tmp_path):
    run("sh", "-e", "-c", script(page, "sh", example_agent), cwd=tmp_path, env=SHELL)


def test_the_readme_shows_the_real_refusal():
    command, _, shown = samples(PAGES[0], "console")[1].removeprefix("$ ").partition("\n")
    assert (
        subprocess.run(command, shell=True, env=SHELL, capture_output=True, text=True).stderr
        == shown
    )


def test_the_error_table_is_the_codes():
    text = (ROOT / "docs/client.md").read_text("utf-8")
    for cls in (getattr(errors, name) for name in errors.__all__ if name != "ProtocolError"):
        assert (
            f"| `{cls.__name__}` | {cls.code} | {cls.http_status} | `{cls.grpc_status}` |" in text
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()
