"""Security schemes as they are really sent, to v1.0.

v0.3 names a scheme's kind in `type`, with its settings beside it, and v1.0 puts the settings under
a key that names the kind. A card for both versions has both, and the two must then agree: a
signature covers only the v1.0 form, and a v0.3 client reads only the other.
"""

from typing import Any

from a2a_wire_pb import OAuthFlows, SecurityScheme

from .._protojson.problems import Findings, Reason, SentAs, Steps
from . import card_texts
from .card_limits import CardLimits
from .names import SCHEME_TYPES
from .trees import Obj, child, drop, key_in, move_in, on_copy

Pieces = dict[str, list[str]]
"""For each scheme that was split, the names of the schemes that it became."""

UNKNOWN_TYPE = Reason("unknown_scheme", f"expected one of {', '.join(SCHEME_TYPES)}")
_NAME_TAKEN = Reason("name_taken", "has several flows, and the name for one of them is taken")
_LEVELS_IN_FLOWS = 3  # the flows, one flow, its scopes


def _keys_of(descriptor: Any) -> set[str]:
    return {key for field in descriptor.fields for key in (field.name, field.json_name)}


_FLOW_KEYS = _keys_of(OAuthFlows.DESCRIPTOR)
OLD_SCHEME_KEYS = {"type", "in", "in_"}.union(
    *(_keys_of(kind.message_type) for kind in SecurityScheme.DESCRIPTOR.fields)
)


def schemes(card: Obj, limits: CardLimits, where: Steps, findings: Findings) -> Pieces:
    """Upgrade a card's schemes.

    A v0.3 scheme may have several OAuth flows, and a v1.0 scheme one, so each further flow becomes
    a scheme of its own, named `scheme.flow`.
    """
    key, pieces = key_in(card, "securitySchemes"), {}
    sent = card.get(key)
    if not isinstance(sent, dict):
        return {}
    limits.count(sent, (*where, key))
    card[key] = upgraded = {}
    for name, settings in sent.items():
        here, names_of_flows = (*where, key, str(name)), _old_flows(settings)
        if len(names_of_flows) < 2:
            upgraded[name] = scheme(settings, here, findings)
            continue
        others = {k: v for k, v in settings["flows"].items() if k not in names_of_flows}
        shared = {**settings, "flows": others}
        limits.allow_copies((name, shared), len(names_of_flows) - 1, here)
        pieces[name] = [name, *(f"{name}.{flow}" for flow in names_of_flows[1:])]
        for new_name, flow in zip(pieces[name], names_of_flows, strict=True):
            if new_name != name and new_name in sent:
                findings.error(here, _NAME_TAKEN)
            piece = {**shared, "flows": {flow: settings["flows"][flow], **others}}
            upgraded[SentAs(str(new_name), str(name))] = scheme(piece, here, findings)
    return pieces


def _old_flows(settings: Any) -> list[str]:
    if not isinstance(settings, dict) or key_in(settings, "oauth2SecurityScheme") in settings:
        return []
    sent = settings.get("flows")
    if not isinstance(sent, dict):
        return []
    return [name for name, flow in sent.items() if name in _FLOW_KEYS and flow is not None]


@on_copy
def scheme(obj: Obj, where: Steps, findings: Findings) -> None:
    _lift_case(obj, "scheme", where, findings)
    old = {key: obj.pop(key) for key in list(obj) if key in OLD_SCHEME_KEYS}
    kind = old.pop("type", None)
    member = SCHEME_TYPES.get(kind) if isinstance(kind, str) else None
    present = [name for name in SCHEME_TYPES.values() if obj.get(key_in(obj, name)) is not None]
    if place := next((key for key in ("in", "in_") if key in old), None):
        move_in(old, SentAs("location", place), old.pop(place), where, findings)

    if not present:
        if member:
            if kind == "apiKey":
                old.setdefault(SentAs("location", "in"), None)  # so that it is missed as `in`
            move_in(obj, SentAs(member), old, where, findings)
        elif old or kind is not None:
            findings.error((*where, "type"), UNKNOWN_TYPE)
    for key in [key for key in obj if key in ("oauth2SecurityScheme", "oauth2_security_scheme")]:
        child(obj, key, oauth, where, findings)
    if present and kind is not None and member not in present:
        findings.error(where, card_texts.contradicts(present[0]))
    elif present and isinstance(twin := obj[key_in(obj, present[0])], dict):
        _require_agreement(old, twin, present[0], where, findings)


def _require_agreement(old: Obj, twin: Obj, name: str, where: Steps, findings: Findings) -> None:
    twin = _by_plain_name(twin)
    for key, value in old.items():
        other = twin.get(_plain_name(key))
        if key == "scheme" and isinstance(value, str) and isinstance(other, str):
            value, other = value.lower(), other.lower()  # HTTP's schemes have no case
        if _repeats(value, other, _LEVELS_IN_FLOWS):
            continue
        if other is None and isinstance(value, str):
            drop((*where, key), card_texts.not_repeated_in(name), findings)
        else:
            findings.error((*where, key), card_texts.contradicts(name))


def _repeats(old: Any, twin: Any, levels: int) -> bool:
    """Whether `old` says nothing that `twin` does not. It may say less."""
    if old is None or not (old or twin):
        return True
    if levels and isinstance(old, dict) and isinstance(twin, dict):
        respelt = _by_plain_name(twin)
        return all(
            _repeats(value, twin[key] if key in twin else respelt.get(_plain_name(key)), levels - 1)
            for key, value in old.items()
        )
    return bool(old == twin)


def _plain_name(key: Any) -> str:
    """The same for `tokenUrl` and `token_url`."""
    return str(key).replace("_", "").lower()


def _by_plain_name(obj: Obj) -> Obj:
    return {_plain_name(key): value for key, value in obj.items()}


@on_copy
def oauth(obj: Obj, where: Steps, findings: Findings) -> None:
    child(obj, "flows", flows, where, findings)


@on_copy
def flows(obj: Obj, where: Steps, findings: Findings) -> None:
    _lift_case(obj, "flow", where, findings)


def _lift_case(obj: Obj, oneof: str, where: Steps, findings: Findings) -> None:
    """The JS SDK sends a oneof as it holds it in memory: `{"$case": name, "value": ...}`."""
    member = obj.get(oneof)
    if isinstance(member, dict) and isinstance(member.get("$case"), str):
        del obj[oneof]
        move_in(obj, SentAs(member["$case"], oneof, "value"), member.get("value"), where, findings)
        for key in member:
            if key not in ("$case", "value"):
                drop((*where, oneof, str(key)), card_texts.NO_SUCH_FIELD, findings)
