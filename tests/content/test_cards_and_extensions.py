from dataclasses import dataclass
from datetime import date

import pytest

import a2a_wire as a2a
from a2a_wire import extension_of, new_card, set_extension
from a2a_wire.client import credentials_for
from support.samples import problems_of

URI = "https://a.example/orders/v1"


@dataclass
class Order:
    quantity: int
    due: date


@pytest.mark.parametrize("name", ["Shout", "Größe 2!", "???"])
def test_a_new_card_lacks_only_its_address(name):
    assert [problem.path for problem in a2a.check(new_card(name, "Repeats you"))] == [
        "supportedInterfaces"
    ]
    assert a2a.check(new_card(name, "Repeats you", url="https://a.example")) == []


@pytest.mark.parametrize(
    ("security", "sent"),
    [
        ("bearer", {"Authorization": "Bearer k"}),
        ("api-key", {"X-API-Key": "k"}),
        ("api-key:X-Functions-Key", {"X-Functions-Key": "k"}),
    ],
)
def test_one_keyword_tells_callers_what_to_send(security, sent):
    card = new_card("Shout", "Repeats you", url="https://a.example", security=security)
    assert a2a.check(card) == []
    (name,) = card.security_requirements[0].schemes
    assert credentials_for(card, {name: "k"}).headers == sent


def test_an_unclear_security_is_refused():
    with pytest.raises(ValueError, match="not 'basic'"):
        new_card("Shout", "Repeats you", security="basic")
    with pytest.raises(ValueError, match="either"):
        new_card("A", "B", security="bearer", security_schemes={"b": a2a.SecurityScheme()})


def test_a_new_card_takes_what_it_is_given():
    skill = a2a.AgentSkill(id="draw", name="Draw", description="Draws", tags=["art"])
    card = new_card(
        "Boats",
        "Draws boats",
        skills=iter([skill]),
        output_modes="image/png",
        capabilities=a2a.AgentCapabilities(streaming=False),
        security_schemes={"b": a2a.SecurityScheme(http_auth_security_scheme={"scheme": "Bearer"})},
        security_requirements=[a2a.SecurityRequirement(schemes={"b": a2a.StringList()})],
    )
    assert (list(card.skills), card.default_output_modes) == ([skill], ["image/png"])
    assert card.capabilities.HasField("streaming")
    assert list(card.security_requirements[0].schemes) == list(card.security_schemes) == ["b"]
    with pytest.raises(ValueError, match="description"):
        new_card("Boats", "")


@pytest.mark.parametrize("build", [a2a.user_message, a2a.new_artifact])
@pytest.mark.parametrize(
    "value", [Order(3, date(2026, 3, 1)), a2a.raw_part(b"\xff"), {"n": 3}, [1], 0]
)
def test_an_extension_survives_the_wire(build, value):
    holder = build("hi", metadata={"other": 1})
    set_extension(holder, URI, {"earlier": True})
    set_extension(holder, URI, value)
    again = a2a.from_json(a2a.to_json(holder), type(holder))
    assert extension_of(again, URI, type(value)) == value
    assert (again.extensions, a2a.metadata_of(again).keys()) == ([URI], {"other", URI})


def test_an_absent_or_unfit_extension():
    message = a2a.user_message("hi")
    before = a2a.to_binary(message)
    assert extension_of(message, URI, Order) is None
    assert problems_of(
        set_extension, message, URI, {"n": float("nan")}, raises=a2a.EncodeError
    ).keys() == {f'metadata["{URI}"].n'}
    assert a2a.to_binary(message) == before

    set_extension(message, URI, {"quantity": "many", "due": "2026-03-01"})
    assert problems_of(extension_of, message, URI, Order).keys() == {f'metadata["{URI}"].quantity'}
    with pytest.raises(TypeError, match="not Task"):
        set_extension(a2a.Task(), URI, 1)
