"""Both clients against what real frameworks answered, and against published cards."""

import json

import httpx

from a2a_wire import TaskAssembler, is_terminal, text_of
from support.clients import both_clients, both_loopback_names, connected
from support.replay import FRAMEWORKS, replay
from support.samples import DATA, each
from support.scripted import mocked

SHAPES = list(map(json.loads, (DATA / "card-shapes.jsonl").read_bytes().splitlines()))


@both_clients
@both_loopback_names
@each(FRAMEWORKS)
def test_a_framework_gives_its_answer(cls, host, sample, scripted):
    with connected(cls, replay(scripted, sample).replace("127.0.0.1", host)) as agent:
        task = agent.send_message("Where is my parcel?")
        assert (text_of(task), is_terminal(task)) == (sample["answer"], True)

        assembler = TaskAssembler()
        told = "".join(map(assembler.apply, agent.stream_message("Where is my parcel?")))
        assert told == text_of(assembler.task) == sample["answer"]

        # LangGraph stores a stock phrase as the status, and its answer in the history.
        stock = ["Task completed successfully"] * (sample["name"] == "langgraph")
        assert text_of(agent.get_task(task.id)) in (sample["answer"], *stock)


@both_clients
def test_every_card_that_the_official_sdk_takes_connects(cls):
    cards = [shape["card"] for shape in SHAPES if shape["official"]]
    listed = [(card, card.get("supportedInterfaces", [card])[0]["url"]) for card in cards]
    absolute = [(card, url) for card, url in listed if url.startswith("http")]
    assert len(absolute) == len(cards) - 1 > 30
    for card, url in absolute:
        http, _ = mocked(cls, card=card)
        with connected(cls, url, http_client=http) as agent:
            assert httpx.URL(agent.interface.url) == httpx.URL(url)
