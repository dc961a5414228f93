"""Cards, builders, readers, logging and pydantic, each at two sizes, beside the official SDK."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import pydantic
from a2a import helpers
from a2a.client.card_resolver import parse_agent_card
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import a2a_pb2 as official
from a2a.utils import signing
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf import json_format

import a2a_wire as a2a
import workloads
from a2a_wire import cards, v03
from a2a_wire.pydantic import Options, ProtoJSON, with_options
from files_and_command import command
from timing import best_times, duration, header, ratio, row

KEY = ec.generate_private_key(ec.SECP256R1())


def _card(count):
    skills = [
        a2a.AgentSkill(id=f"s{n}", name="Draw", description=workloads.sentence(12), tags=["art"])
        for n in range(count)
    ]
    card = a2a.new_card("Boats", "Draws boats", url="https://a.example", skills=skills)
    card.capabilities.streaming = True
    return card


def _cards(count, folder):
    card, size = _card(count), f"{count} skills"
    theirs = a2a.convert(card, official.AgentCard)
    yield f"`new_card`, {size}", lambda: a2a.new_card("Boats", "Draws boats", skills=card.skills)
    for form, text in [("v1.0", a2a.to_json(card)), ("hybrid", v03.to_json(card))]:
        for read in (cards.from_json, cards.read):
            yield (
                f"`cards.{read.__name__}`, {form}, {size}",
                lambda read=read, text=text: read(text),
                lambda text=text: parse_agent_card(json.loads(text)),
            )
    faulty = json.dumps(a2a.to_dict(card) | {"capabilities": ["streaming"]})
    yield f"`cards.read`, faulty, {size}", lambda: cards.read(faulty)
    yield f"`cards.usable_interfaces`, {size}", lambda: cards.usable_interfaces(card)
    yield (
        f"`cards.to_json`, {size}",
        lambda: cards.to_json(card),
        lambda: json.dumps(agent_card_to_dict(theirs)),
    )

    yield f"`cards.canonical`, {size}", lambda: cards.canonical(card)
    sign = signing.create_agent_card_signer(KEY, {"kid": "k", "alg": "ES256", "typ": "JOSE"})
    yield (
        f"`cards.sign`, {size}",
        lambda: cards.sign(card, KEY, kid="k"),
        lambda: sign(theirs).ClearField("signatures"),
    )
    signed, public = cards.sign(card, KEY, kid="k"), KEY.public_key()
    signed_theirs = a2a.convert(signed, official.AgentCard)
    verify = signing.create_signature_verifier(lambda *_: public, ["ES256"])
    yield (
        f"`cards.verify`, {size}",
        lambda: cards.verify(signed, public, algorithms=["ES256"]),
        lambda: verify(signed_theirs),
    )
    (path := folder / "card.json").write_text(cards.to_json(signed))
    yield f"`a2a-wire card`, {size}", command("card", path)


def _parts(count, folder):
    text, data, size = "x" * count, bytes(count), f"{count:,} bytes"
    (path := folder / "a.pdf").write_bytes(data)
    task = a2a.Task(id="t", context_id="c")
    yield f"`text_part`, {size}", lambda: a2a.text_part(text), lambda: helpers.new_text_part(text)
    yield f"`raw_part`, {size}", lambda: a2a.raw_part(data), lambda: helpers.new_raw_part(data)
    yield f"`url_part`, {size}", lambda: a2a.url_part(text), lambda: helpers.new_url_part(text)
    yield f"`file_part`, {size}", lambda: a2a.file_part(path)
    for build in (a2a.user_message, a2a.agent_message):
        yield (
            f"`{build.__name__}`, {size}",
            lambda build=build: build(text),
            lambda: helpers.new_text_message(text),
        )
    yield (
        f"`new_artifact`, {size}",
        lambda: a2a.new_artifact(text),
        lambda: helpers.new_text_artifact("", text),
    )
    yield f"`new_status`, {size}", lambda: a2a.new_status(a2a.TaskState.TASK_STATE_WORKING, text)
    yield f"`reply`, {size}", lambda: a2a.reply(task, text, about="a")
    answer = a2a.reply(task, text, about="a")
    yield f"`artifact_refs`, {size}", lambda: a2a.artifact_refs(answer)
    part = a2a.file_part(path)
    yield f"`is_accepted`, {size}", lambda: a2a.is_accepted(part, ["image/*", "application/pdf"])
    link, said = a2a.url_part(text), a2a.user_message(text)
    said_officially = a2a.convert(said, official.Message)
    yield (
        f"`text_of`, {size}",
        lambda: a2a.text_of(said),
        lambda: helpers.get_message_text(said_officially),
    )
    yield f"`raw_of`, {size}", lambda: a2a.raw_of(part)
    yield f"`url_of`, {size}", lambda: a2a.url_of(link)
    yield f"`save_part`, {size}", lambda: a2a.save_part(part, folder / "saved").unlink()


def _tasks(count):
    task, size = a2a.from_dict(workloads.task(count), a2a.Task), f"{count} messages"
    theirs = a2a.convert(task, official.Task)
    yield f"`repr`, {size}", lambda: repr(task), lambda: repr(theirs)
    yield f"`redacted`, {size}", lambda: a2a.redacted(task)
    field, text = pydantic.TypeAdapter(ProtoJSON[a2a.Task]), a2a.to_json(task)
    yield f"`ProtoJSON`, read, {size}", lambda: field.validate_json(text)
    yield f"`ProtoJSON`, write, {size}", lambda: field.dump_json(task)
    for name, annotation in [
        ("Options", Annotated[a2a.Task, Options(strict=True)]),
        ("with_options", with_options(a2a.Task, strict=True)),
    ]:
        strict = pydantic.TypeAdapter(annotation)
        yield f"`{name}`, read, {size}", lambda strict=strict: strict.validate_json(text)
    yield f"`to_dict`, {size}", lambda: a2a.to_dict(task), lambda: json_format.MessageToDict(theirs)
    yield f"`convert`, {size}", lambda: a2a.convert(task, official.Task)
    event = a2a.StreamResponse(task=task)
    for read in (a2a.payload_of, a2a.is_terminal, a2a.is_interrupted, a2a.timestamp_of):
        yield f"`{read.__name__}`, {size}", lambda read=read: read(event)


def _extra_values(count):
    """What stands beside A2A's own fields: metadata, extensions and the fields of newer peers."""
    message, rows = a2a.user_message("hi"), workloads.rows(count)
    a2a.set_extension(message, "urn:rows", rows)
    yield (
        f"`set_extension`, {count} rows",
        lambda: a2a.set_extension(a2a.Message(), "urn:rows", rows),
    )
    yield f"`extension_of`, {count} rows", lambda: a2a.extension_of(message, "urn:rows")
    theirs = a2a.convert(message, official.Message)
    yield (
        f"`metadata_of`, {count} rows",
        lambda: a2a.metadata_of(message),
        lambda: json_format.MessageToDict(theirs.metadata),
    )
    text = json.dumps({"text": "hi", "rows": rows})
    newer = a2a.from_json(text, a2a.Part, keep_unknown=True)
    yield f"`unknown_of`, {count} rows", lambda: a2a.unknown_of(newer)


def _schemas():
    for cls in (a2a.Part, a2a.AgentCard):
        yield f"`json_schema`, {cls.__name__}", lambda cls=cls: a2a.json_schema(cls)


def compare():
    header("Feature", "Ours", "Official SDK")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for group in (
            *(_cards(count, folder) for count in (2, 200)),
            *(_parts(count, folder) for count in (20, 2**20)),
            *(_tasks(count) for count in (2, 100)),
            *(_extra_values(count) for count in (2, 100)),
            _schemas(),
        ):
            for label, *rivals in group:
                ours, *theirs = best_times(*rivals, rounds=3)
                row(label, duration(ours), ratio(theirs[0] / ours) if theirs else "")


if __name__ == "__main__":
    compare()
