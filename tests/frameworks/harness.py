"""What the frameworks' servers share. Import this first: it keeps a process on loopback."""

import os
import socket
import sys

PORT = int(sys.argv[1])
PIECES = ["The parcel ", "is in ", "Oslo."]
ANSWER = "".join(PIECES)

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
        raise OSError(f"this test server may not reach {host}")


sys.addaudithook(_stay_on_loopback)


def serve(app):
    import uvicorn

    uvicorn.run(app, host="127.0.0.1", port=PORT, log_level="warning")
