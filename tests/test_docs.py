"""Runs the samples of the manual, and those of its first release. See `support.pages`."""

import re
import subprocess
import sys

import pytest

from a2a_wire import text_of
from a2a_wire.bindings import errors
from a2a_wire.client import Client
from support.pages import PAGES, SHELL, each_language_of, pages_in
from support.processes import serving
from support.samples import DATA

FIRST_RELEASE = DATA / "samples-0.1.0"
FIRST_PAGES = pages_in(FIRST_RELEASE)


@each_language_of([page for page in PAGES if not page.needs_services])
def test_samples(page, language, example_agent, tmp_path):
    page.run(language, example_agent, tmp_path)


@each_language_of(FIRST_PAGES)
def test_samples_of_the_first_release(page, language, example_agent, tmp_path):
    page.run(language, example_agent, tmp_path)


def test_the_first_releases_agent_still_serves():
    """That release taught serving with this example, which is written on the bindings."""
    with serving(sys.executable, FIRST_RELEASE / "examples/agent.py") as server:
        for binding in ("JSONRPC", "HTTP+JSON"):
            with Client.connect(server.url, binding) as agent:
                assert text_of(agent.send_message("Hello")) == "Hello"
                assert "".join(map(text_of, agent.stream_message("Hello"))) == "Hello"


def refusal_in(readme):
    """What a README shows that the command prints, and what it does print."""
    (sample,) = (text for text in readme.samples("console") if re.match(r"\$ .*a2a-wire c", text))
    command, _, shown = sample.removeprefix("$ ").partition("\n")
    result = subprocess.run(command, shell=True, env=SHELL, capture_output=True, text=True)
    return shown, result.stderr


def test_the_readme_shows_the_real_refusal():
    shown, printed = refusal_in(PAGES[0])
    assert printed == shown


def test_the_first_readmes_refusal_has_gained_only_hints():
    shown, printed = refusal_in(FIRST_PAGES[0])
    for old, new in zip(shown.splitlines(), printed.splitlines(), strict=True):
        assert new == old or new.startswith(f"{old}; ")


def test_the_error_table_is_the_codes():
    text = "".join(page.text for page in PAGES)
    for cls in (getattr(errors, name) for name in errors.__all__ if name != "ProtocolError"):
        assert (
            f"| `{cls.__name__}` | {cls.code} | {cls.http_status} | `{cls.grpc_status}` |" in text
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.text, flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", prose):
        target = page.path.parent / path if path else page.path
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
