"""Peak memory, each rival in a process of its own. Linux only."""

import json
import sys
import tempfile
from pathlib import Path

import workloads
from support.processes import run
from timing import USUAL_MALLOC, header, row

# Writing 5 to clear_refs resets the peak, so that the set-up does not count.
PROBE = """
import json, re, a2a_wire
from a2a.types import a2a_pb2 as official
from codec import *
data = open({path!r}, "rb").read()
{setup}
size = lambda key: int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
open("/proc/self/clear_refs", "w").write("5")
before = size("VmRSS")
{work}
print(size("VmHWM") - before)
"""
RIVALS = [
    ("a2a_wire.from_json(data, a2a_wire.Part)", "a2a_wire.to_json(part)"),
    ("official_read(data, official.Part)", None),
    ("bare_read(data, official.Part)", "json_format.MessageToJson(part, indent=None)"),
    ("rival_read(data, rival.Part)", "part.to_json()"),
]


def _peak(path, setup, work):
    code = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})"
    code += PROBE.format(path=path, setup=setup, work=work)
    return f"{float(run(sys.executable, '-c', code, env=USUAL_MALLOC)):.0f} MiB"


def peaks():
    header("Growth of peak memory", "Ours", "Official SDK", "`json_format`", "`protobuf-py`")
    parts = {
        "a 40 MiB raw part": workloads.raw_part(40 * 2**20),
        "100,000 rows": {"data": workloads.rows(100_000)},
    }
    for name, part in parts.items():
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(part, file)
            file.flush()
            row(f"Read {name}", *(_peak(file.name, "", read) for read, _ in RIVALS))
            writes = (
                _peak(file.name, f"part = {read}", write) if write else "" for read, write in RIVALS
            )
            row(f"Write {name}", *writes)
