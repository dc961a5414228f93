import random

import pytest

import a2a_wire as a2a
from a2a_wire import artifact_chunks, text_of
from support.apps import in_loop
from support.generators import random_text

IDS = {"task_id": "t1", "context_id": "c1"}


async def one_by_one(pieces):
    for piece in pieces:
        yield piece


@pytest.mark.parametrize("seed", range(30))
@in_loop
async def test_any_cutting_adds_up_to_the_content(seed):
    rng = random.Random(seed)
    content = "x" + random_text(rng) if seed % 2 else rng.randbytes(rng.randrange(1, 40))
    cuts = sorted(rng.randrange(len(content) + 1) for _ in range(4))
    pieces = [content[a:b] for a, b in zip([0, *cuts], [*cuts, len(content)], strict=True)]
    pieces.insert(rng.randrange(len(pieces)), None)
    labels = {"media_type": "a/b", "filename": "f"}
    options = {**IDS, **labels, "artifact_id": "a", "name": "n", "chunk_size": rng.randrange(1, 9)}
    part = (a2a.text_part if seed % 2 else a2a.raw_part)(content, **labels)

    from_pieces = list(artifact_chunks(pieces, **options))
    assert [event async for event in artifact_chunks(one_by_one(pieces), **options)] == from_pieces
    for events in (from_pieces, list(artifact_chunks(content, **options))):
        assert [event.append for event in events] == [False] + [True] * (len(events) - 1)
        assert [event.last_chunk for event in events] == [False] * (len(events) - 1) + [True]
        assembler = a2a.TaskAssembler()
        for event in events:
            assert a2a.check(event) == []
            assembler.apply(event)
        assert list(assembler.task.artifacts) == [a2a.new_artifact(part, artifact_id="a", name="n")]


def test_a_piece_leaves_before_the_next_is_asked_for():
    source = iter(["a", "b"])
    events = artifact_chunks(source, **IDS)
    assert (text_of(next(events)), next(source)) == ("a", "b")
    (seal,) = events
    assert (seal.append, seal.last_chunk, a2a.to_dict(seal.artifact.parts[0])) == (
        True,
        True,
        {"text": ""},
    )


def test_whole_content_needs_no_empty_ending():
    assert [text_of(event) for event in artifact_chunks("abcd", chunk_size=2, **IDS)] == [
        "ab",
        "cd",
    ]


@pytest.mark.parametrize(
    ("source", "media_type", "kind"),
    [([], "", "text"), ([None], "image/png", "raw"), ("", "image/png", "text"), (b"", "", "raw")],
)
def test_nothing_makes_one_empty_artifact(source, media_type, kind):
    (only,) = artifact_chunks(source, media_type=media_type, **IDS)
    assert (only.append, only.last_chunk, a2a.check(only)) == (False, True, [])
    assert only.artifact.parts[0].WhichOneof("content") == kind


@pytest.mark.parametrize(("wrong", "reason"), [(b"mixed", "not both"), (5, "str or bytes")])
def test_what_came_before_a_wrong_piece_has_left(wrong, reason):
    events = artifact_chunks(["kept", wrong], **IDS)
    assert text_of(next(events)) == "kept"
    with pytest.raises(TypeError, match=reason):
        next(events)


def test_the_chunk_size_is_checked_at_once():
    with pytest.raises(ValueError, match="chunk_size"):
        artifact_chunks("a", chunk_size=0, **IDS)


@in_loop
async def test_closing_the_events_closes_an_async_source():
    source = one_by_one("ab")
    events = artifact_chunks(source, **IDS)
    await anext(events)
    await events.aclose()
    assert [piece async for piece in source] == []
