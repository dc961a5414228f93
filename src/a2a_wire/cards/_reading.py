"""Reading a card of any version: whole with `from_json`, or as far as it can be used with `read`.

`read` upgrades and checks the card as `from_json` does, which gives the problems. If the codec
cannot read the result, `Pruner` leaves out what is in its way. Security is never pruned, because a
requirement that went missing would read as "needs nothing": a fault there makes the card unusable.
"""

import json
from typing import Any, NamedTuple

from a2a_wire_pb import AgentCard, SecurityScheme

from .._codec.protojson import texts
from .._codec.protojson.codec import check, try_from_json
from .._codec.protojson.problems import DecodeError, Problem, Reason, problem_at, quote, refusal
from .._codec.protojson.syntax import JsonText, parse_json
from .._codec.schema.options import ReadOptions, Unpack, settings_of
from .._codec.schema.policy import V03_INTERFACE_KEYS
from .._translation import GIVEN_UP, MISSING, Obj, key_in, read_json, run, snake_case
from . import _upgrade
from ._interfaces import standard_binding, usable_interfaces
from ._pruning import Pruner, is_small
from ._upgrade_security import REQUIREMENTS_KEYS, UNKNOWN_TYPE, needs_of

_SECURITY_KEYS = REQUIREMENTS_KEYS | {"securitySchemes", "security_schemes", "authentication"}
_INTERFACE_KEYS = ("supportedInterfaces", *V03_INTERFACE_KEYS)
_ADDRESS_KEYS = {*_INTERFACE_KEYS, *map(snake_case, _INTERFACE_KEYS)}
# Faults of the JSON text that concern one value, and leave the rest of the document clear.
_LOCAL_FAULTS = {"duplicate_key", "not_finite", "surrogate"}
_NO_INTERFACE = Reason(
    "no_interface",
    "the card has no usable interface",
    "its `url` is missing, null or empty, and the agent's author has to set it; if you know the "
    'address, Client(url, "JSONRPC") calls it with no card',
)
_UNCLEAR_SECURITY = Reason("unclear_security", "the card's security cannot be understood")


class Reading(NamedTuple):
    """The result of `read`: the usable part of a card, and its problems."""

    card: AgentCard
    problems: list[Problem]
    """All that is wrong with the card as it was sent, errors included."""


def from_json(data: JsonText, **options: Unpack[ReadOptions]) -> AgentCard:
    """Read a v1.0 card, an older one or a hybrid, losing no interface, security scheme or scope.

    This also takes the JS SDK's `$case` security schemes, and scopes written as a bare list. Any
    error raises `DecodeError`; `read` makes the best of a faulty card. The options are those of
    `a2a_wire.from_json`.
    """
    return _read_quickly(data, options) or read_json(data, AgentCard, _upgrade.card, options)


def read(data: JsonText | dict[str, Any], **options: Unpack[ReadOptions]) -> Reading:
    """Read a card of any version despite its faults, and list them.

    What cannot be read is left out, and the interfaces are those of `usable_interfaces`. Raises
    `DecodeError` if no interface is left or the card's security cannot be understood, and with
    `strict` for any problem. The options are those of `a2a_wire.from_json`.
    """
    card, problems, is_security_clear = read_leniently(data, options)
    if not (is_security_clear and card.supported_interfaces):
        reason = _NO_INTERFACE if is_security_clear else _UNCLEAR_SECURITY
        # The hint for a missing field names an option that would not make this card usable.
        causes = [p._replace(hint="") if p.code in MISSING else p for p in _errors(problems)]
        raise DecodeError([problem_at((), reason), *causes])
    if options.get("strict") and problems:
        raise DecodeError(problems)
    return Reading(card, problems)


def read_leniently(
    data: JsonText | dict[str, Any], options: ReadOptions
) -> tuple[AgentCard, list[Problem], bool]:
    """A card, usable or not, its problems, and whether its security is clear.

    Raises `DecodeError` only if there is no card to show.
    """
    card = _read_quickly(data, options) if isinstance(data, JsonText) else None
    problems: list[Problem] = []
    is_security_clear = True
    if card is None:
        card, problems, is_security_clear = _translate_and_prune(data, {**options, "strict": False})
    problems += _misspelt_bindings(card)
    interfaces = usable_interfaces(card)
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(interfaces)
    return card, problems, is_security_clear


def _read_quickly(data: JsonText, options: ReadOptions) -> AgentCard | None:
    """The card, if it is v1.0 without even a warning, so that there is nothing to translate."""
    limit = settings_of(options).max_bytes
    return try_from_json(data, AgentCard, strict=True, max_bytes=limit)


def _translate_and_prune(
    data: JsonText | dict[str, Any], options: ReadOptions
) -> tuple[AgentCard, list[Problem], bool]:
    sent, problems = _parse(data, settings_of(options).max_bytes)
    obj, from_upgrade = run(_upgrade.card, sent, warnings=True)
    if obj is GIVEN_UP:
        raise DecodeError(from_upgrade)
    if not isinstance(obj, dict):
        raise refusal(texts.expected("an object (AgentCard)", obj))

    named = {problem.location for problem in problems}
    problems += from_upgrade
    problems += [p for p in check(obj, AgentCard, **options) if p.location not in named]
    _read_draft_interfaces(obj)
    is_security_clear = True
    pruner = Pruner(options)
    if errors := _errors(problems):
        needs_pruning = any(error.code not in MISSING for error in errors)
        if needs_pruning and not is_small(obj):
            raise DecodeError(errors)
        is_security_clear = _settle_security(obj, from_upgrade, pruner, options)
        if needs_pruning:
            obj = pruner.prune_card(obj)
    return pruner.read(obj), problems, is_security_clear


def _parse(data: JsonText | dict[str, Any], max_bytes: int) -> tuple[Any, list[Problem]]:
    if not isinstance(data, JsonText):
        return data, []
    try:
        return parse_json(data, max_bytes), []
    except DecodeError as error:
        for problem in error.problems:
            steps = problem.location
            is_vital = not steps or steps[0] in _ADDRESS_KEYS or _concerns_security(problem)
            if is_vital or problem.code not in _LOCAL_FAULTS:
                raise
        return json.loads(data if isinstance(data, str) else bytes(data)), error.problems


def _concerns_security(problem: Problem) -> bool:
    steps = problem.location
    in_holder = steps[2:] if steps[:1] == ("skills",) else steps
    return bool(in_holder) and in_holder[0] in _SECURITY_KEYS


def _read_draft_interfaces(card: Obj) -> None:
    """Drafts of v1.0 called the binding `transport`. Some cards give a version as a number."""
    key = key_in(card, "supportedInterfaces")
    if not isinstance(card.get(key), (list, tuple)):
        return
    card[key] = [dict(entry) for entry in card[key] if isinstance(entry, dict)]
    for entry in card[key]:
        binding, version = key_in(entry, "protocolBinding"), key_in(entry, "protocolVersion")
        if not entry.get(binding) and isinstance(entry.get("transport"), str):
            entry[binding] = entry.pop("transport")
        if type(entry.get(version)) in (int, float) and 0 < entry[version] < 100:
            entry[version] = str(float(entry[version]))


def _settle_security(
    card: Obj, from_upgrade: list[Problem], pruner: Pruner, options: ReadOptions
) -> bool:
    """Remove the faulty schemes, and say whether a caller can still tell what is needed.

    That takes sound requirements, of which at least one names no faulty scheme.
    """
    errors = list(filter(_concerns_security, _errors(from_upgrade)))
    of_unknown_type = {p.location[1] for p in errors if p.code == UNKNOWN_TYPE.code}
    key, faulty = key_in(card, "securitySchemes"), set()
    if isinstance(card.get(key), dict):
        for name, scheme in card[key].items():
            if name in of_unknown_type or not _is_sound(scheme, options):
                faulty.add(name)
        card[key] = {name: scheme for name, scheme in card[key].items() if name not in faulty}

    skills = card["skills"] if isinstance(card.get("skills"), list) else []
    secured = (s for s in skills if isinstance(s, dict) and not REQUIREMENTS_KEYS.isdisjoint(s))
    parts = [_only(_SECURITY_KEYS, card), *(_only(REQUIREMENTS_KEYS, skill) for skill in secured)]
    if any(p.code != UNKNOWN_TYPE.code for p in errors) or not all(map(pruner.can_read, parts)):
        return False
    alternatives = card.get(key_in(card, "securityRequirements")) or [{}]
    return any(faulty.isdisjoint(needs_of(each)) for each in alternatives)


def _is_sound(scheme: Any, options: ReadOptions) -> bool:
    return isinstance(scheme, dict) and not _errors(check(scheme, SecurityScheme, **options))


def _errors(problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def _only(keys: frozenset[str], holder: Obj) -> Obj:
    """A card with only these fields. A skill's requirements have the same keys as a card's."""
    # An empty value of the wrong type hides no demand.
    return {key: value or None for key, value in holder.items() if key in keys}


def _misspelt_bindings(card: AgentCard) -> list[Problem]:
    names = dict.fromkeys(interface.protocol_binding for interface in card.supported_interfaces)
    return [
        problem_at((), Reason("binding_name", f"A2A spells {quote(name)} {standard}"), "warning")
        for name in names
        if name and (standard := standard_binding(name)) != name
    ][:10]
