"""A loopback HTTP server that misbehaves to order."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.samples import card_json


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

    do_POST = do_DELETE = do_GET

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
            data = event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        if then == "end":
            self.wfile.write(b"0\r\n\r\n")
        elif then == "stall":
            self.stall()
        else:
            self.close_connection = True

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

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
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

    def is_idle(self):
        deadline = time.monotonic() + 5
        while self.connections and time.monotonic() < deadline:
            time.sleep(0.005)
        return not self.connections
