"""What the servers and callers share. Import this first: it keeps a process on loopback."""

import asyncio
import json
import os
import socket
import sys

PORT = int(sys.argv[1])
PIECES = ["The parcel ", "is in ", "Oslo."]
ANSWER = "".join(PIECES)
URL = f"http://127.0.0.1:{PORT}"
PICTURE = b"\x89PNG and so on"

os.environ.update(
    OTEL_SDK_DISABLED="true",
    DO_NOT_TRACK="1",
    NO_GCE_CHECK="true",
    GOOGLE_CLOUD_AGENT_ENGINE_ENABLE_TELEMETRY="false",
    AWS_EC2_METADATA_DISABLED="true",
    AGENT_FRAMEWORK_USER_AGENT_DISABLED="true",
    ENABLE_INSTRUMENTATION="false",
)


def _stay_on_loopback(event, arguments):
    """A new release may have telemetry that the variables above do not switch off."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"this test may not reach {host}")


sys.addaudithook(_stay_on_loopback)


def serve(app):
    import uvicorn

    uvicorn.run(app, host="127.0.0.1", port=PORT, log_level="warning")


def call(converse):
    """Hold each conversation with `our_agent.py` in each mode, and print what the user got.

    `converse(mode, texts, picture)` says the texts in turn, the first with the picture if there is
    one. It yields the text and the files of each answer.
    """

    async def hold(mode, case):
        texts = [case, "42"] if case == "question" else [case]
        turns = converse(mode, texts, PICTURE if case == "file" else None)
        return [[text, *(file.hex() for file in files)] async for text, files in turns]

    async def hold_all():
        return {
            f"{mode} {case}": await asyncio.wait_for(hold(mode, case), 60)
            for mode in ("default", "streaming", "polling")
            for case in ("string", "tokens", "question", "file")
        }

    print(json.dumps(asyncio.run(hold_all())))
