"""Reading a faulty card, as far as it can be used.

The card is upgraded and checked as `from_json` would do it, which gives the problems. If the codec
cannot read the result, `Pruner` leaves out what is in its way. Security is never pruned, because a
requirement that went missing would read as "needs nothing": a fault there makes the card unusable.
"""

import json
from typing import Any, NamedTuple

from a2a_wire_pb import AgentCard, SecurityScheme

from .._protojson import texts
from .._protojson.codec import ReadOptions, check
from .._protojson.data import BigInts
from .._protojson.problems import DecodeError, Findings, Problem, Reason, problem_at, quote, refusal
from .._protojson.syntax import MAX_BYTES, JsonText, parse_json
from .._v03 import upgrade_cards, upgrade_requirements
from .._v03.trees import Obj, key_in
from .._v03.upgrade_schemes import UNKNOWN_TYPE
from ._interfaces import standard_binding, usable_interfaces
from ._json import flawless_card
from ._pruning import Pruner, is_small

_REQUIREMENTS_KEYS = upgrade_requirements.KEYS
_SECURITY_KEYS = _REQUIREMENTS_KEYS | {"securitySchemes", "security_schemes", "authentication"}
_ADDRESS_KEYS = {
    "url",
    *("supportedInterfaces", "additionalInterfaces", "preferredTransport", "protocolVersion"),
    *("supported_interfaces", "additional_interfaces", "preferred_transport", "protocol_version"),
}
# Faults of the JSON text that concern one value, and leave the rest of the document clear.
_LOCAL_FAULTS = {"duplicate_key", "not_finite", "surrogate"}
_ONLY_MISSING = {"missing_field", "empty_field", "empty_oneof"}
_NO_INTERFACE = Reason("no_interface", "the card has no usable interface")
_UNCLEAR_SECURITY = Reason("unclear_security", "the card's security cannot be understood")


class Reading(NamedTuple):
    """What `read` made of a card."""

    card: AgentCard
    problems: list[Problem]
    """All that is wrong with the card as it was sent, errors included."""


class Salvage(NamedTuple):
    """Like `Reading`, also for a card that cannot be used."""

    card: AgentCard
    problems: list[Problem]
    is_security_clear: bool


def read(
    data: JsonText | dict[str, Any],
    *,
    validate: bool = True,
    strict: bool = False,
    big_ints: BigInts = "refuse",
    max_bytes: int = MAX_BYTES,
    keep_unknown: bool = False,
) -> Reading:
    """Read a card of any version despite its faults, and list them.

    What cannot be read is left out, and the interfaces are those of `usable_interfaces`. Raises
    `DecodeError` if no interface is left or the card's security cannot be understood, and with
    `strict` for any problem.
    """
    options = ReadOptions(
        validate=validate, big_ints=big_ints, max_bytes=max_bytes, keep_unknown=keep_unknown
    )
    card, problems, is_security_clear = salvage(data, options)
    if not (is_security_clear and card.supported_interfaces):
        reason = _NO_INTERFACE if is_security_clear else _UNCLEAR_SECURITY
        raise DecodeError([problem_at((), reason), *_errors(problems)])
    if strict and problems:
        raise DecodeError(problems)
    return Reading(card, problems)


def salvage(data: JsonText | dict[str, Any], options: ReadOptions) -> Salvage:
    """Raises `DecodeError` only if there is no card to show."""
    card = None
    if isinstance(data, JsonText):
        card = flawless_card(data, options["big_ints"], options["max_bytes"])
    salvaged = _translate_and_prune(data, options) if card is None else Salvage(card, [], True)
    card = salvaged.card
    salvaged.problems.extend(_misspelt_bindings(card))
    interfaces = usable_interfaces(card)
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(interfaces)
    return salvaged


def _translate_and_prune(data: JsonText | dict[str, Any], options: ReadOptions) -> Salvage:
    sent, problems = _parse(data, options["max_bytes"])
    findings, obj = Findings(warnings=True), None
    with findings:
        obj = upgrade_cards.card(sent, (), findings)
    if obj is None and findings.problems:  # there were too many errors to go on
        raise DecodeError(findings.problems)
    if not isinstance(obj, dict):
        raise refusal(texts.expected("an object (AgentCard)", obj))

    named = {problem.location for problem in problems}
    problems += findings.problems
    problems += [p for p in _check(obj, AgentCard, options) if p.location not in named]
    _read_draft_interfaces(obj)
    is_security_clear = True
    pruner = Pruner(options)
    if errors := _errors(problems):
        needs_pruning = any(error.code not in _ONLY_MISSING for error in errors)
        if needs_pruning and not is_small(obj):
            raise DecodeError(errors)
        is_security_clear = _settle_security(obj, findings.problems, pruner, options)
        if needs_pruning:
            obj = pruner.prune_card(obj)
    return Salvage(pruner.read(obj), problems, is_security_clear)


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


def _check(obj: Obj, cls: type[AgentCard | SecurityScheme], options: ReadOptions) -> list[Problem]:
    return check(
        obj,
        cls,
        validate=options["validate"],
        big_ints=options["big_ints"],
        keep_unknown=options["keep_unknown"],
    )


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
    secured = (s for s in skills if isinstance(s, dict) and not _REQUIREMENTS_KEYS.isdisjoint(s))
    parts = [_only(_SECURITY_KEYS, card), *(_only(_REQUIREMENTS_KEYS, skill) for skill in secured)]
    if any(p.code != UNKNOWN_TYPE.code for p in errors) or not all(map(pruner.can_read, parts)):
        return False
    alternatives = card.get(key_in(card, "securityRequirements")) or [{}]
    return any(faulty.isdisjoint(upgrade_requirements.needs_of(each)) for each in alternatives)


def _is_sound(scheme: Any, options: ReadOptions) -> bool:
    return isinstance(scheme, dict) and not _errors(_check(scheme, SecurityScheme, options))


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
