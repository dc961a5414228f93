"""Runs the samples of the manual. See `support.pages`."""

import re
import subprocess

import pytest

from a2a_wire.bindings import errors
from support.pages import PAGES, SHELL, each_language_of


@each_language_of([page for page in PAGES if not page.needs])
def test_samples(page, language, example_agent, tmp_path):
    page.run(language, example_agent, tmp_path)


def test_the_readme_shows_the_real_refusal():
    (sample,) = (text for text in PAGES[0].samples("console") if re.match(r"\$ .*a2a-wire c", text))
    command, _, shown = sample.removeprefix("$ ").partition("\n")
    result = subprocess.run(command, shell=True, env=SHELL, capture_output=True, text=True)
    assert result.stderr == shown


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
