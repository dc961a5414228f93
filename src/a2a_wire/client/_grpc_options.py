"""Opening a gRPC channel that takes from the environment what httpx takes."""

import os
import re
from pathlib import Path
from types import ModuleType
from typing import cast
from urllib.request import getproxies, proxy_bypass

import httpx

from .._extras import needs_extra
from ._errors import NotConnectedError
from ._hosts import address_of
from ._settings import CONNECT_SECONDS, Settings
from ._types import GrpcChannel

with needs_extra("grpc"):
    import grpc

_is_hashed_name = re.compile(r"[0-9a-f]{8}\.\d+").fullmatch  # all that OpenSSL reads in a folder


def open_channel(url: httpx.URL, settings: Settings, module: ModuleType) -> GrpcChannel:
    """`module` is `grpc` or `grpc.aio`."""
    options: dict[str, str | int] = {
        "grpc.max_receive_message_length": min(settings.max_bytes, 2**31 - 1),
        "grpc.enable_retries": 0,
        # Or a new client would inherit another's wait, of up to two minutes, after a failure.
        "grpc.use_local_subchannel_pool": 1,
        "grpc.max_reconnect_backoff_ms": 1000,
        "grpc.min_reconnect_backoff_ms": int(CONNECT_SECONDS * 1000),  # gRPC's connect timeout
        "SingleThreadedUnaryStream": 1,  # a blocking stream reads without a hand-over of threads
        **_proxy_options(url),
    }
    if user_agent := settings.options.headers.get("user-agent"):
        options["grpc.primary_user_agent"] = user_agent
    target = f"dns:///{address_of(url)}"  # so that a host named "unix" is no local socket
    if url.scheme == "https":
        credentials = grpc.ssl_channel_credentials(_root_certificates())
        return cast(GrpcChannel, module.secure_channel(target, credentials, [*options.items()]))
    return cast(GrpcChannel, module.insecure_channel(target, [*options.items()]))


def _root_certificates() -> bytes | None:
    """Those that SSL_CERT_FILE or SSL_CERT_DIR name; None leaves the choice to gRPC."""
    if file := os.environ.get("SSL_CERT_FILE"):
        paths = [Path(file)]
    elif folders := os.environ.get("SSL_CERT_DIR"):
        listed = (path for folder in folders.split(os.pathsep) for path in Path(folder).glob("*"))
        paths = [path for path in listed if _is_hashed_name(path.name) and path.is_file()]
    else:
        return None
    if (grpcs_own := Path(os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", ""))).is_file():
        paths.append(grpcs_own)
    return b"\n".join(path.read_bytes() for path in paths) + b"\n"


def _proxy_options(url: httpx.URL) -> dict[str, str | int]:
    """On its own gRPC reads only lower-case names, and any of them for any scheme."""
    proxies = getproxies()
    proxy = proxies.get("grpc") or proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address_of(url)) or proxy_bypass(url.host):
        return {"grpc.enable_http_proxy": 0}
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith("http://"):  # gRPC would ignore it, and connect directly
        raise NotConnectedError("gRPC can only use an http:// proxy, and the environment's is not")
    return {"grpc.http_proxy": proxy}
