"""Plays back what a real agent framework answered."""

import json
import re

from support.samples import DATA

FRAMEWORKS = list(map(json.loads, (DATA / "framework-captures.jsonl").read_bytes().splitlines()))


def replay(server, capture):
    """Serve a capture from a `ScriptedServer`, and return the URL that a user would be given."""
    card = capture["card"]
    card_path = card["request"].removeprefix("GET ")
    base = card_path.partition("/.well-known")[0]
    card_body = re.sub(r":251\d\d", f":{server.server_port}", card["body"])
    recorded = {capture[name]["request"]: capture[name] for name in ("send", "stream", "get")}

    def answer(handler):
        request = json.loads(handler.body)
        if response := recorded.get(request["method"]):
            body = re.sub(r'"id": ?1\b', f'"id":"{request["id"]}"', response["body"])
            handler.reply(body, response["status"], content_type=response["contentType"])
        else:
            error = {"code": -32601, "message": "Method not found"}
            handler.reply({"jsonrpc": "2.0", "id": request["id"], "error": error})

    server.routes[card_path] = lambda h: h.reply(card_body, content_type=card["contentType"])
    server.routes[base or "/"] = answer
    return server.url + base
