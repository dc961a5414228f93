"""Side-by-side ratios, as Markdown tables. Run `make bench`, or `make bench ARGS="read write"`."""

import os
import platform
import sys
from importlib.metadata import version

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"  # the official SDK at its fastest

import binding_helpers
import bindings
import cards_and_content
import codec
import features
import files_and_command
import following
import limits
import memory
import scaling
import serving
import streaming

SECTIONS = {
    "read": codec.read,
    "write": codec.write,
    "other-inputs": codec.other_inputs,
    "model-text": codec.model_text,
    "pydantic-field": codec.pydantic_field,
    "users-messages": codec.users_messages,
    "wrapper-alone": codec.wrapper_alone,
    "features": features.compare,
    "content": cards_and_content.compare,
    "bindings": bindings.compare,
    "binding-helpers": binding_helpers.compare,
    "client": streaming.compare,
    "following": following.compare,
    "server": serving.compare,
    "stores": serving.stores,
    "files": files_and_command.compare,
    "imports": features.imports,
    "scaling": scaling.growth,
    "memory": memory.peaks,
    "limits": limits.costs,
}

packages = ", ".join(f"{name} {version(name)}" for name in ("protobuf", "a2a-sdk", "protobuf-py"))
print(
    f"Python {platform.python_version()}, {packages}; {platform.machine()}, {os.cpu_count()} cores"
)
for name in sys.argv[1:] or SECTIONS:
    print(f"\n## {name}\n")
    SECTIONS[name]()
