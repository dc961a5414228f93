"""Codes are a promise to users, so the manual's table and the source must agree."""

import re

from support.processes import ROOT

BUILT_FROM_PARTS = {"missing_field", "empty_field"}


def test_the_manual_lists_exactly_the_codes_in_use():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    in_use = {*re.findall(r'Reason\(\s*"(\w+)"', source), *BUILT_FROM_PARTS}
    table = (ROOT / "docs/problems.md").read_text("utf-8").partition("## The codes")[2]
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.M))
    assert set(re.findall(r"`(\w+)`", first_cells)) == in_use
