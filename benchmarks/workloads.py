"""The payloads, from a fixed seed."""

import base64
import json
import random
import uuid

from support.generators import respell
from support.samples import VALID_V1, capture, payloads

rng = random.Random(1)
WORDS = [
    "the",
    "parcel",
    "left",
    "our",
    "depot",
    "in",
    "Malmö",
    "at",
    "noon",
    "and",
    "should",
    "arrive",
]


def new_id():
    return str(uuid.UUID(int=rng.getrandbits(128)))


def sentence(words):
    return " ".join(rng.choices(WORDS, k=words))


IDS = {"taskId": new_id(), "contextId": new_id()}


def message(**fields):
    role = rng.choice(["ROLE_USER", "ROLE_AGENT"])
    return {"messageId": new_id(), **IDS, "role": role, "parts": [{"text": sentence(12)}], **fields}


def status(state="WORKING"):
    stamp = f"2026-03-01T10:{rng.randrange(60):02}:00.{rng.randrange(10**6):06}Z"
    return {"state": f"TASK_STATE_{state}", "message": message(), "timestamp": stamp}


def task(messages, **fields):
    return {
        "id": new_id(),
        "contextId": new_id(),
        "status": status("COMPLETED"),
        "artifacts": [
            {"artifactId": new_id(), "name": "answer", "parts": [{"text": sentence(60)}]}
        ],
        "history": [message() for _ in range(messages)],
        "metadata": {"attempt": 1, "queue": "default"},
        **fields,
    }


def token_chunk(text="arrive "):
    artifact = {"artifactId": IDS["taskId"], "parts": [{"text": text}]}
    return {"artifactUpdate": {**IDS, "artifact": artifact, "append": True}}


def rows(count):
    return [
        {
            "id": at,
            "name": sentence(2),
            "price": round(rng.uniform(1, 500), 2),
            "inStock": rng.random() < 0.5,
            "tags": rng.sample(WORDS, 2),
            "note": None,
        }
        for at in range(count)
    ]


def raw_part(size):
    return {"raw": base64.b64encode(rng.randbytes(size)).decode(), "mediaType": "image/png"}


def card():
    (tree,) = payloads(capture("py-v1.0-rest-extended.card"))
    skill = {"description": sentence(20), "tags": WORDS[:4], "examples": [sentence(8), sentence(8)]}
    return {
        **tree,
        "skills": [{"id": f"skill-{n}", "name": sentence(2), **skill} for n in range(5)],
    }


def page():
    tasks = [task(2, priority=n, labels={"team": "returns"}) for n in range(50)]
    return {"tasks": tasks, "nextPageToken": "abc", "pageSize": 50, "totalSize": 900}


# Each workload is a list of (type, JSON value). The targets are means over these eight.
CORE = {
    "Small message": [("Message", message())],
    "Token chunk": [("StreamResponse", token_chunk())],
    "Status update": [("StreamResponse", {"statusUpdate": {**IDS, "status": status()}})],
    "Task, 100 messages": [("Task", task(100))],
    "50 tasks, unknown fields": [("ListTasksResponse", page())],
    "Data part, 1,000 rows": [("Part", {"data": {"rows": rows(1000)}})],
    "Raw part, 4 MiB": [("Part", raw_part(4 * 2**20))],
    "Agent card": [("AgentCard", card())],
}
# Less the empty pages, which the official validator refuses.
CAPTURED = [
    (sample["type"], tree)
    for sample in VALID_V1
    for tree in payloads(sample)
    if "." not in sample["type"] and sample["type"] != "ListTasksResponse"
]
SNAKE_CASE = {
    "message_id": new_id(),
    "context_id": new_id(),
    "role": "ROLE_USER",
    "parts": [{"text": sentence(12)}],
}


def _part(**content):
    return [("Part", content)]


_SOURCE = "".join(f'    print("{sentence(4)}", path="C:\\{at}")\n' for at in range(300))
_PROSE = "\n\n".join(sentence(80) for _ in range(100))
# Spellings and kinds of content that the eight workloads lack.
OTHER = {
    "Task, indented": [("Task", json.dumps(task(100), indent=2))],
    "Task, keys in any order": [("Task", respell(random.Random(3), task(100)))],
    "Japanese text, escaped": [("Part", json.dumps({"text": "東京の天気は晴れです。" * 500}))],
    "Source code, 14 kB": _part(text=_SOURCE),
    "Prose, 41 kB": _part(text=_PROSE),
    "ASCII text with no line break, 900 kB": _part(text="lorem ipsum dolor " * 50_000),
    "Raw part, 100 bytes": [("Part", raw_part(100))],
    "An embedding of 1,536 doubles": _part(data=[rng.gauss(0, 0.05) for _ in range(1536)]),
    "5,000 doubles of any size": _part(data=[10 ** rng.uniform(-8, 8) for _ in range(5000)]),
    "An object of 3,000 keys": _part(data={f"key_number_{rng.random()}": 1 for _ in range(3000)}),
}

_HANZI = "的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分对成会可主发年动"


def _markdown():
    items = "".join(f"- **{sentence(2)}**: {sentence(9)} `{sentence(1)}`\n" for _ in range(3))
    return f'## {sentence(3)}\n\n{sentence(30)} "{sentence(2)}" {sentence(20)}.\n\n{items}\n'


def _code():
    name, other = rng.sample([word for word in WORDS if word.isascii()], 2)
    return (
        f'def {name}_{other}(self, {other}):\n    """Return the {name} of {other}."""\n'
        f'    if {other}.get("{name}") is None:\n'
        f'        raise ValueError(f"no {name} in {{{other}!r}}\\n")\n'
        f"    return self.{name}[{rng.randrange(999)}]\n\n\n"
    )


def _chinese():
    clauses = ["".join(rng.choices(_HANZI, k=rng.randint(5, 14))) for _ in range(8)]
    return "\uff0c".join(clauses) + "。\n\n"


def _text_of_size(paragraph, size):
    text = ""
    while len(text.encode()) < size:
        text += paragraph()
    return text


# What models write: one long text in a message, with few escapes or many.
MODEL_TEXT = {
    f"{kind}, {size} kB": [("Message", message(parts=[{"text": _text_of_size(make, size * 1000)}]))]
    for kind, make in {
        "Markdown": _markdown,
        "Markdown in ASCII": lambda: _markdown().replace("ö", "o"),
        "Code": _code,
        "JSON in text": lambda: json.dumps(rows(3)),
        "Chinese": _chinese,
    }.items()
    for size in (2, 10, 50)
}

_ORDER = {"sku": "A-1001", "count": 3, "price": 19.5, "m": "GOOD", "paid": False, "total": "58"}
_INVOICE = {"oneString": new_id(), "oneInt64": "1250", "oneTimestamp": "2026-03-01T10:30:00Z"}
USERS = {
    "An invoice of one line": {**_INVOICE, "oneDuration": "86400s", "manyOrder": [_ORDER]},
    "An invoice of 500 lines": {**_INVOICE, "manyOrder": [_ORDER] * 500},
    "10,000 integers": {"manyInt32": [rng.randrange(10**6) for _ in range(10_000)]},
    "100 parts, each in an `Any`": {
        "manyAny": [{"@type": "type.googleapis.com/a2a_wire.lf.a2a.v1.Part", "text": "a"}] * 100
    },
}
