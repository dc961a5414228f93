"""A card's security as it is really sent, to v1.0, with no scheme, requirement or scope dropped.

Schemes: v0.3 names a scheme's kind in `type`, with its settings beside it, and v1.0 puts the
settings under a key that names the kind. A card for both versions has both, and the two must then
agree: a signature covers only the v1.0 form, and a v0.3 client reads only the other.

Requirements: a card or a skill lists alternatives, and each names schemes that are needed together,
with their scopes. v0.3 writes one as `{"oauth": ["read"]}` under `security`, and v1.0 as
`{"schemes": {"oauth": {"list": ["read"]}}}` under `securityRequirements`.

Before v0.2 there was one field for both, `authentication`.
"""

import itertools
import math
from typing import Any

from a2a_wire_pb import OAuthFlows, SecurityScheme

from .._codec.protojson.codec import check
from .._codec.protojson.problems import Findings, Reason, SentAs, Steps, quote, refusal
from .._codec.schema.shapes import shape_of
from .._translation import Obj, child, children, contradicts, drop, key_in, move_in, on_copy

Pieces = dict[str, list[str]]
"""For each scheme that was split, the names of the schemes that it became."""

# From v0.3's name to v1.0's.
SCHEME_TYPES = {
    "apiKey": "apiKeySecurityScheme",
    "http": "httpAuthSecurityScheme",
    "oauth2": "oauth2SecurityScheme",
    "openIdConnect": "openIdConnectSecurityScheme",
    "mutualTLS": "mtlsSecurityScheme",
}
REQUIREMENTS_KEYS = frozenset({"security", "securityRequirements", "security_requirements"})
_FLOW_KEYS = shape_of(OAuthFlows.DESCRIPTOR).by_key
OLD_SCHEME_KEYS = {"type", "in", "in_"}.union(
    *(kind.shape.by_key for kind in shape_of(SecurityScheme.DESCRIPTOR).oneofs["scheme"])
)
_LEVELS_IN_FLOWS = 3  # the flows, one flow, its scopes

_AUTHENTICATION = "authentication"
_NONE = "none"
_HTTP_SCHEMES = {"bearer": "Bearer", "basic": "Basic"}
_OLD_TYPES = {name.lower(): name for name in SCHEME_TYPES}

_MAX_ENTRIES = 100_000
_MAX_COPIED_BYTES = 2**20
_MAX_ALTERNATIVES = 16
_MAX_DEMANDS = 100

NO_SUCH_FIELD = "v1.0 has no such field"
UNKNOWN_TYPE = Reason("unknown_scheme", f"expected one of {', '.join(SCHEME_TYPES)}")
_NAME_TAKEN = Reason("name_taken", "has several flows, and the name for one of them is taken")
_TOO_MANY_FLOWS = Reason("card_too_complex", "combines too many schemes that have several flows")
_TOO_MANY_DEMANDS = Reason("card_too_complex", f"lists over {_MAX_DEMANDS} schemes")
_TOO_MANY_ENTRIES = Reason(
    "card_too_complex",
    f"the card has over {_MAX_ENTRIES} entries in its interfaces and its security",
)
_GROWS_TOO_MUCH = Reason(
    "card_too_complex",
    f"giving each OAuth flow a scheme of its own would add over {_MAX_COPIED_BYTES} bytes",
)


class CardLimits:
    """What one card may still use. Going past it raises `DecodeError` at once.

    An OAuth scheme with several flows is copied for each flow, and a requirement for each way to
    meet it, so a small card could otherwise grow to gigabytes.
    """

    def __init__(self) -> None:
        self._entries = _MAX_ENTRIES
        self._bytes = _MAX_COPIED_BYTES

    def count(self, entries: Any, where: Steps) -> None:
        """Count the members of a list or an object, before they are translated."""
        if isinstance(entries, (dict, list, tuple)):
            self._entries -= len(entries)
            if self._entries < 0:
                raise refusal(_TOO_MANY_ENTRIES, *where)

    def allow_copies(self, value: Any, copies: int, where: Steps) -> None:
        try:
            size = len(repr(value))
        except (RecursionError, ValueError):  # nested without end, or an enormous integer
            size = _MAX_COPIED_BYTES + 1
        self._bytes -= size * copies
        if self._bytes < 0:
            raise refusal(_GROWS_TOO_MUCH, *where)


def not_repeated_in(twin: str) -> str:
    return f"{twin} is sent too, and does not repeat it"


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
        findings.error(where, contradicts(present[0]))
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
            drop((*where, key), not_repeated_in(name), findings)
        else:
            findings.error((*where, key), contradicts(name))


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
                drop((*where, oneof, str(key)), NO_SUCH_FIELD, findings)


def requirements(
    holder: Obj, pieces: Pieces, limits: CardLimits, where: Steps, findings: Findings
) -> None:
    """Upgrade a card's or a skill's alternatives."""

    def counted(obj: Any, here: Steps, findings: Findings) -> Any:
        return requirement(obj, limits, here, findings)

    key = key_in(holder, "securityRequirements")
    for sent_key in (key, "security"):
        limits.count(holder.get(sent_key), (*where, sent_key))
        children(holder, sent_key, counted, where, findings)

    old, current = holder.pop("security", None), holder.get(key)
    if old is not None and not current:
        holder.pop(key, None)
        key = SentAs("securityRequirements", "security")
        holder[key] = old
    elif old is not None and not old:  # to a v0.3 client, this says that nothing is needed
        drop((*where, "security"), not_repeated_in(key), findings)
    elif old and isinstance(current, list) and not _are_among(old, current):
        findings.error((*where, "security"), contradicts(key))

    if pieces and isinstance(holder.get(key), list):
        _add_other_flows(holder[key], pieces, limits, (*where, key), findings)


def _add_other_flows(
    alternatives: list[Any], pieces: Pieces, limits: CardLimits, where: Steps, findings: Findings
) -> None:
    """Any one piece of a scheme that was split meets a need for it, so add each such choice."""
    for at, needs in enumerate([*map(needs_of, alternatives)]):
        choices = [pieces.get(name, [name]) for name in needs]
        count = math.prod(map(len, choices))
        if count > _MAX_ALTERNATIVES:
            findings.error((*where, at), _TOO_MANY_FLOWS)
        elif count > 1:
            limits.allow_copies(needs, count - 1, (*where, at))
            for names in itertools.islice(itertools.product(*choices), 1, None):
                alternatives.append({"schemes": dict(zip(names, needs.values(), strict=True))})


def requirement(obj: Any, limits: CardLimits, where: Steps, findings: Findings) -> Any:
    limits.count(obj, where)
    limits.count(needs_of(obj), where)
    return _move_under_schemes(obj, where, findings)


@on_copy
def _move_under_schemes(obj: Obj, where: Steps, findings: Findings) -> None:
    # v0.3 maps each scheme's name straight to its scopes, so no key here may be ignored.
    names = [k for k, v in obj.items() if k != "schemes" or isinstance(v, (list, tuple))]
    bare = {name: obj.pop(name) for name in names}
    listed = obj.get("schemes")
    if listed is not None and not isinstance(listed, dict):
        return
    merged = {name: _scopes(scopes) for name, scopes in (listed or {}).items()}
    for name, scopes in bare.items():
        key = SentAs(name, name, up=1) if isinstance(name, str) else name
        if _scope_set(merged.setdefault(key, _scopes(scopes))) != _scope_set(_scopes(scopes)):
            findings.error((*where, str(name)), contradicts("its twin under schemes"))
    if merged:
        obj["schemes"] = merged


def _scopes(scopes: Any) -> Any:
    return {SentAs("list"): scopes} if isinstance(scopes, (list, tuple)) else scopes


def needs_of(alternative: Any) -> Obj:
    """The schemes that an upgraded requirement names, with their scopes."""
    needs = alternative.get("schemes") if isinstance(alternative, dict) else None
    return needs if isinstance(needs, dict) else {}


def _are_among(old: Any, current: list[Any]) -> bool:
    """Whether each of the old alternatives is among the current ones."""
    return isinstance(old, list) and {*map(_meaning, old)} <= {*map(_meaning, current)}


def _meaning(alternative: Any) -> object:
    if not isinstance(alternative, dict) or not isinstance(alternative.get("schemes", {}), dict):
        return None
    return frozenset((name, _scope_set(scopes)) for name, scopes in needs_of(alternative).items())


def _scope_set(scopes: Any) -> frozenset[str] | None:
    """None if the scopes are malformed, so that they never pass for an empty list."""
    if not isinstance(scopes, dict) or not scopes.keys() <= {"list"}:
        return None
    names = scopes.get("list") or ()
    is_sound = isinstance(names, (list, tuple)) and all(isinstance(name, str) for name in names)
    return frozenset(names) if is_sound else None


def authentication(card: Obj, limits: CardLimits, where: Steps, findings: Findings) -> None:
    """Upgrade the field from before v0.2, after the card's newer security fields.

    The specification of the time had `{"schemes": ["Bearer", "Basic"]}`, of which a caller picks
    one. Real cards also put objects in that list, add `required`, or send one name alone. Each
    demand becomes one alternative. `none` is the only one that needs nothing: a demand that we
    cannot describe as a scheme stays a requirement, under its own name.
    """
    here = (*where, _AUTHENTICATION)
    limits.count(card.get(_AUTHENTICATION), here)
    demands = _demands(card.pop(_AUTHENTICATION, None), here, findings)
    if len(demands) > _MAX_DEMANDS:
        findings.error(here, _TOO_MANY_DEMANDS)
        return
    if all(_name_of(demand).lower() == _NONE for demand in demands):
        return
    limits.allow_copies(demands, 1, here)

    schemes_key = key_in(card, "securitySchemes")
    key = key_in(card, "securityRequirements")
    defined, current = card.get(schemes_key) or {}, card.get(key) or []
    if not (isinstance(defined, dict) and isinstance(current, list)):
        return  # the codec refuses these
    schemes = dict(defined)
    own_names = {str(name).lower(): name for name in defined}
    alternatives = [_alternative(demand, own_names, schemes, here, findings) for demand in demands]

    if not current:
        card[key] = alternatives
        if schemes:
            card[schemes_key] = schemes
    elif all(alternatives) and not all(map(needs_of, current)):  # only the newer field lets all in
        findings.error(here, contradicts("the card's security requirements"))
    elif not _are_among(alternatives, current):
        drop(here, not_repeated_in("a list of security requirements"), findings)


def _demands(sent: Any, where: Steps, findings: Findings) -> list[Any]:
    """The field's alternatives, each a name or an object."""
    if not isinstance(sent, dict):
        return _listed(sent)
    rest = {key: value for key, value in sent.items() if value not in (None, "", [], False)}
    is_required, is_optional = rest.pop("required", False), sent.get("required") is False
    if "schemes" in rest:
        demands = _listed(rest.pop("schemes"))
    elif "type" in rest or "scheme" in rest:  # the object is itself one scheme
        demands, rest = [rest], {}
    elif is_optional or not rest or ("schemes" in sent and rest.keys() == {"description"}):
        demands = []
    else:
        demands = [_AUTHENTICATION]
    for key in rest:
        drop((*where, str(key)), NO_SUCH_FIELD, findings)
    if is_required:
        real_demands = [demand for demand in demands if _name_of(demand).lower() != _NONE]
        return real_demands or [_AUTHENTICATION]
    return [*demands, _NONE] if is_optional else demands


def _listed(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return list(value)
    return [value] if value else []


def _name_of(demand: Any) -> str:
    if isinstance(demand, dict):
        names = (demand.get(key) for key in ("scheme", "type", "name"))
        demand = next((name for name in names if name and isinstance(name, str)), None)
    return demand.strip() if isinstance(demand, str) and demand.strip() else _AUTHENTICATION


def _alternative(
    demand: Any, own_names: Obj, schemes: Obj, where: Steps, findings: Findings
) -> Obj:
    """One demand as a requirement. The scheme that it describes, if any, is added to `schemes`."""
    name = _name_of(demand)
    if name.lower() == _NONE:
        return {}
    settings = dict(demand) if isinstance(demand, dict) else {}
    if not settings and name.lower() in own_names:  # the card defines a scheme of this name
        name = own_names[name.lower()]
    elif described := _scheme_for(name, settings):
        first_choice, number = name, 1
        while schemes.setdefault(SentAs(name, _AUTHENTICATION, up=1), described) != described:
            number += 1
            name = f"{first_choice}{number}"
    else:
        text = f"asks for {quote(name)} and does not say how to send it; the requirement stays"
        findings.warn(where, Reason("undefined_scheme", text))
    return {"schemes": {name: {}}}


def _scheme_for(name: str, settings: Obj) -> Obj | None:
    """The v1.0 scheme, if the demand says all that one needs."""
    if name.lower() in _HTTP_SCHEMES:
        settings |= {"type": "http", "scheme": _HTTP_SCHEMES[name.lower()]}
    elif kind := _OLD_TYPES.get(str(settings.get("type", name)).replace("_", "").lower()):
        settings["type"] = kind
    else:
        return None
    with Findings() as findings:
        described: Obj = scheme(settings, (), findings)
        problems = findings.problems + check(described, SecurityScheme)
        return None if any(problem.severity == "error" for problem in problems) else described
    return None
