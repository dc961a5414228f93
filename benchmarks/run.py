"""Side-by-side ratios, as Markdown tables. Run `make bench`, or `make bench ARGS="read write"`."""

import os
import platform
import sys
from importlib.metadata import version

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"  # the official SDK at its fastest

import codec
import features
import memory
import scaling
import streaming

SECTIONS = {
    "read": codec.read,
    "write": codec.write,
    "memory": memory.peaks,
    "features": features.compare,
    "imports": features.imports,
    "client": streaming.compare,
    "scaling": scaling.growth,
}

packages = ", ".join(f"{name} {version(name)}" for name in ("protobuf", "a2a-sdk", "protobuf-py"))
print(
    f"Python {platform.python_version()}, {packages}; {platform.machine()}, {os.cpu_count()} cores"
)
for name in sys.argv[1:] or SECTIONS:
    print(f"\n## {name}\n")
    SECTIONS[name]()
