"""Runs the transcoder's source in place of its build, so that coverage and the fuzzer see inside.

Import this before `a2a_wire`, or pass `-p support.from_source` to pytest.
"""

import sys
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path

assert "a2a_wire" not in sys.modules
for _name in ("transcoder", "formats"):
    _folder = str(Path(find_spec("a2a_wire").origin).with_name("_codec") / _name)
    sys.path_importer_cache[_folder] = FileFinder(_folder, (SourceFileLoader, [".py"]))

from a2a_wire._codec.transcoder.entry import SWITCH  # noqa: E402

SWITCH.is_on = True
