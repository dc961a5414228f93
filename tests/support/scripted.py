"""A loopback HTTP server that misbehaves to order."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import httpx

from a2a_wire.bindings import OPERATIONS
from support.samples import card_json, task_json

SUBMITTED, WORKING, DONE, PAUSED = (
    {"task": task_json(state)} for state in ("SUBMITTED", "WORKING", "COMPLETED", "INPUT_REQUIRED")
)


def status(state, **fields):
    update = {"state": f"TASK_STATE_{state}", **fields}
    return {"statusUpdate": {"taskId": "t1", "contextId": "c1", "status": update}}


def chunk(text, append=True):
    artifact = {"artifactId": "a", "parts": [{"text": text}]}
    update = {"taskId": "t1", "contextId": "c1", "artifact": artifact, "append": append}
    return {"artifactUpdate": update}


def holding(text, state="WORKING"):
    """A task with one artifact."""
    return task_json(state, artifacts=[{"artifactId": "a", "parts": [{"text": text}]}])


def in_turn(*answers):
    """A route that gives each answer once, and then keeps to the last. JSON is sent as it is."""
    left = list(answers)

    def route(handler):
        answer = left.pop(0) if len(left) > 1 else left[0]
        answer(handler) if callable(answer) else handler.reply(answer)

    return route


def streaming(*events, then="end"):
    return lambda handler: handler.stream(*events, then=then)


def mocked(cls, *interfaces, answer=lambda request: httpx.Response(200, json=DONE), card=None):
    """An httpx client for agents on other hosts, which touches no network; and its requests."""
    listed = [{"url": url, "protocolBinding": "HTTP+JSON"} for url in interfaces]
    sent = []

    def handle(request):
        sent.append(request)
        if "/.well-known/" in request.url.path:
            return httpx.Response(200, json=card or card_json(supportedInterfaces=listed))
        return answer(request)

    return getattr(httpx, cls.__name__)(transport=httpx.MockTransport(handle)), sent


@contextmanager
def grpc_server(pem=None, **methods):
    """Serve functions from a request's bytes and its context to bytes, and give the address."""
    handlers = {
        name: (
            grpc.unary_stream_rpc_method_handler
            if OPERATIONS[name].streams
            else grpc.unary_unary_rpc_method_handler
        )(method)
        for name, method in methods.items()
    }
    with ThreadPoolExecutor(2) as pool:
        service = grpc.method_handlers_generic_handler("lf.a2a.v1.A2AService", handlers)
        server = grpc.server(pool, [service])
        if pem:
            port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(pem, pem)]))
        else:
            port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(0).wait()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self)
        with suppress(OSError):
            super().handle()
        self.server.connections.discard(self)

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, self.body))
        self.server.routes.get(self.path.partition("?")[0], lambda h: h.reply("", 404))(self)

    do_POST = do_CONNECT = do_DELETE = do_GET

    def reply(self, body, status=200, **headers):
        data = (
            body
            if isinstance(body, bytes)
            else (body if isinstance(body, str) else json.dumps(body)).encode()
        )
        self.send_response(status)
        for name, value in {"content_length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, *events, then="end"):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events:
            self.send_event(event)
        while then == "ping":
            self.send_event(b": ping\n\n")
            time.sleep(0.01)
        if then == "end":
            self.wfile.write(b"0\r\n\r\n")
        elif then == "stall":
            self.stall()
        else:
            self.close_connection = True

    def end_headers(self):
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        super().end_headers()

    def send_event(self, event):
        """An event is JSON, a frame's bytes, or a pause in seconds."""
        if isinstance(event, float):
            return time.sleep(event)
        data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
        return self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def stall(self):
        self.rfile.read(1)  # returns when the client hangs up
        self.close_connection = True

    def log_message(self, *args):
        pass


class ScriptedServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, tls=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.routes, self.requests, self.connections = {}, [], set()
        self.headers = {}  # for every response

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def offer(self, *interfaces, path="/.well-known/agent-card.json", **fields):
        """Serve a card. Each interface is (url, binding), with a version and a tenant if wanted."""
        keys = ("url", "protocolBinding", "protocolVersion", "tenant")
        listed = [
            {"protocolVersion": "1.0", **dict(zip(keys, i, strict=False))} for i in interfaces
        ]
        self.routes[path] = lambda h: h.reply(card_json(supportedInterfaces=listed, **fields))

    def count(self, path):
        return sum(target.partition("?")[0] == path for _, target, _, _ in self.requests)

    def is_idle(self):
        deadline = time.monotonic() + 5
        while self.connections and time.monotonic() < deadline:
            time.sleep(0.005)
        return not self.connections
