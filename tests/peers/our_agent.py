"""The example agent, keeping its tasks in memory and allowed to notify loopback."""

import runpy
import sys
from pathlib import Path

examples = Path(__file__).resolve().parents[2] / "examples"
sys.path.insert(0, str(examples))
sys.argv[1:1] = ["--db", ":memory:", "--allow-webhook", "127.0.0.1"]
runpy.run_path(str(examples / "sqlite_agent.py"), run_name="__main__")
