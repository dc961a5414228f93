"""The example agent, allowed to notify loopback."""

import runpy
import sys
from pathlib import Path

sys.argv[1:1] = ["--allow-webhook", "127.0.0.1"]
runpy.run_path(str(Path(__file__).parents[2] / "examples/agent.py"), run_name="__main__")
