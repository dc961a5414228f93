"""Security schemes and requirements as they are really sent, to v1.0, with nothing dropped."""

import itertools
import math
from typing import Any

from a2a_wire_pb import OAuthFlows, SecurityScheme

from .._protojson.problems import Findings, SentAs, Steps
from .._schema.shapes import shape_of
from .names import SCHEME_TYPES
from .trees import Obj, Translate, child, children, key_in, move_in, on_copy

_SCHEME, _FLOWS = shape_of(SecurityScheme.DESCRIPTOR), shape_of(OAuthFlows.DESCRIPTOR)
_OLD_SCHEME_KEYS = {"type", "in", "in_"} | {
    key for kind in _SCHEME.fields for key in kind.shape.by_key
}
_MAX_ALTERNATIVES = 16

Aliases = dict[str, list[str]]
"""For a scheme that was split, the names of all its pieces."""


def _lift_case(obj: Obj, oneof: str, where: Steps, findings: Findings) -> None:
    """The JS SDK sends a oneof as it holds it in memory: `{"$case": name, "value": ...}`."""
    member = obj.get(oneof)
    if isinstance(member, dict) and isinstance(member.get("$case"), str):
        del obj[oneof]
        move_in(obj, SentAs(member["$case"], oneof, "value"), member.get("value"), where, findings)


@on_copy
def _flows(flows: Obj, where: Steps, findings: Findings) -> None:
    _lift_case(flows, "flow", where, findings)


@on_copy
def _oauth(scheme: Obj, where: Steps, findings: Findings) -> None:
    child(scheme, "flows", _flows, where, findings)


@on_copy
def _scheme(scheme: Obj, where: Steps, findings: Findings) -> None:
    _lift_case(scheme, "scheme", where, findings)
    old = {key: scheme.pop(key) for key in list(scheme) if key in _OLD_SCHEME_KEYS}
    kind = old.pop("type", None)
    member = SCHEME_TYPES.get(kind) if isinstance(kind, str) else None
    present = [field.json_name for field in _SCHEME.fields if field.value_in(scheme) is not None]
    if member and member not in present:
        if kind == "apiKey" and "location" not in old:
            place = "in_" if "in_" in old else "in"
            old[SentAs("location", place)] = old.pop(place, None)
        move_in(scheme, SentAs(member), old, where, findings)
    elif (old or kind is not None) and not present:
        findings.error((*where, "type"), f"expected one of {', '.join(SCHEME_TYPES)}")
    for key in [key for key in scheme if key in ("oauth2SecurityScheme", "oauth2_security_scheme")]:
        child(scheme, key, _oauth, where, findings)


def schemes(card: Obj, where: Steps, findings: Findings) -> Aliases:
    """A v0.3 scheme may have several OAuth flows, and a v1.0 scheme one, so each further flow
    becomes a scheme of its own, named `scheme.flow`."""
    key, aliases = key_in(card, "securitySchemes"), {}
    sent = card.get(key)
    if not isinstance(sent, dict):
        return {}
    card[key] = upgraded = {}
    for name, scheme in sent.items():
        here, flows = (*where, key, str(name)), _old_flows(scheme)
        if len(flows) < 2:
            upgraded[name] = _scheme(scheme, here, findings)
            continue
        aliases[name] = [name, *(f"{name}.{flow}" for flow in flows[1:])]
        for alias, flow in zip(aliases[name], flows, strict=True):
            if alias != name and alias in sent:
                findings.error(here, "has several flows, and the name for one of them is taken")
            piece = {
                **scheme,
                "flows": {k: v for k, v in scheme["flows"].items() if k == flow or k not in flows},
            }
            upgraded[SentAs(str(alias), str(name))] = _scheme(piece, here, findings)
    return aliases


def _old_flows(scheme: Any) -> list[str]:
    is_old = isinstance(scheme, dict) and key_in(scheme, "oauth2SecurityScheme") not in scheme
    flows = scheme.get("flows") if is_old else None
    return (
        [k for k, flow in flows.items() if k in _FLOWS.by_key and flow is not None]
        if isinstance(flows, dict)
        else []
    )


@on_copy
def _requirement(requirement: Obj, where: Steps, findings: Findings) -> None:
    # v0.3 maps each scheme's name straight to its scopes, so no key here may be ignored.
    names = [k for k, v in requirement.items() if k != "schemes" or isinstance(v, (list, tuple))]
    bare = {name: requirement.pop(name) for name in names}
    listed = requirement.get("schemes")
    if listed is not None and not isinstance(listed, dict):
        return
    merged = {name: _scopes(scopes) for name, scopes in (listed or {}).items()}
    for name, scopes in bare.items():
        key = SentAs(name, name, up=1) if isinstance(name, str) else name
        if merged.setdefault(key, _scopes(scopes)) != _scopes(scopes):
            findings.error((*where, str(name)), "differs from the same scheme under schemes")
    if merged:
        requirement["schemes"] = merged


def _scopes(scopes: Any) -> Any:
    return {SentAs("list"): scopes} if isinstance(scopes, (list, tuple)) else scopes


def _needs(requirement: Any) -> dict[Any, Any]:
    needs = requirement.get("schemes") if isinstance(requirement, dict) else None
    return needs if isinstance(needs, dict) else {}


def _meaning(requirement: Any) -> frozenset[tuple[Any, frozenset[str]]]:
    def scope_set(scopes: Any) -> frozenset[str]:
        names = scopes.get("list") if isinstance(scopes, dict) else None
        return (
            frozenset(n for n in names if isinstance(n, str))
            if isinstance(names, list)
            else frozenset()
        )

    return frozenset((name, scope_set(scopes)) for name, scopes in _needs(requirement).items())


def _repeats(old: Any, current: list[Any]) -> bool:
    return isinstance(old, list) and {*map(_meaning, old)} <= {*map(_meaning, current)}


def requirements(holder: Obj, aliases: Aliases, where: Steps, findings: Findings) -> None:
    """Upgrade a card's or a skill's alternatives."""
    key = key_in(holder, "securityRequirements")
    children(holder, key, _requirement, where, findings)
    children(holder, "security", _requirement, where, findings)
    old = holder.pop("security", None)
    if holder.get(key) in (None, []) and old is not None:
        holder.pop(key, None)
        holder[key := SentAs("securityRequirements", "security")] = old
    elif old and isinstance(holder[key], list) and not _repeats(old, holder[key]):
        findings.error((*where, "security"), "differs from securityRequirements, which is sent too")

    if aliases and isinstance(holder.get(key), list):
        for at, needs in enumerate([*map(_needs, holder[key])]):
            choices = [aliases.get(name, [name]) for name in needs]
            if math.prod(map(len, choices)) > _MAX_ALTERNATIVES:
                findings.error(
                    (*where, key, at), "combines too many schemes that have several flows"
                )
                continue
            for names in itertools.islice(itertools.product(*choices), 1, None):
                holder[key].append({"schemes": dict(zip(names, needs.values(), strict=True))})


BY_TYPE: dict[str, Translate] = {
    "SecurityRequirement": _requirement,
    "SecurityScheme": _scheme,
    "OAuth2SecurityScheme": _oauth,
    "OAuthFlows": _flows,
}
