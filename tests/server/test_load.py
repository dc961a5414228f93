"""Many streams at once under uvicorn, in a process of their own so that all can be counted."""

import json
import sys
from pathlib import Path

from support.processes import ROOT, run


def test_a_thousand_streams_half_abandoned_leave_nothing_behind():
    script = Path(__file__).with_name("many_streams.py")
    first, second = json.loads(run(sys.executable, script, cwd=ROOT / "tests"))
    assert (second["most_at_once"], second["finished"], second["closed"]) == (1000, 500, 1000)
    assert (second["tasks"], second["sockets"], second["threads"]) == (0, 0, 0)
    # The first round fills the caches. A leak of one object a stream would show in the second.
    assert second["objects"] - first["objects"] < 250
    assert second["blocks"] - first["blocks"] < 500
