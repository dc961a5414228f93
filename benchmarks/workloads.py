"""The payloads, from a fixed seed."""

import base64
import random
import uuid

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
