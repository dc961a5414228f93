"""Agent cards as they are really sent, to v1.0: v0.3, hybrids, and the JS SDK's own form."""

from typing import Any

from a2a_wire_pb import SecurityScheme

from .._protojson import texts
from .._protojson.problems import Findings, SentAs, Steps
from .._schema.shapes import shape_of
from ..bindings.headers import major_minor
from ._names import SCHEME_TYPES
from ._trees import Obj, Translate, child, children, key_in, move_in, on_copy

_SCHEME = shape_of(SecurityScheme.DESCRIPTOR)
_OLD_SCHEME_KEYS = {"type", "in", "in_"} | {
    key for kind in _SCHEME.fields for key in kind.shape.by_key
}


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
    if old and all(field.value_in(scheme) is None for field in _SCHEME.fields):
        kind = old.pop("type", None)
        if not isinstance(kind, str) or kind not in SCHEME_TYPES:
            findings.error((*where, "type"), f"expected one of {', '.join(SCHEME_TYPES)}")
            return
        if kind == "apiKey" and "location" not in old:
            place = "in_" if "in_" in old else "in"
            old[SentAs("location", place)] = old.pop(place, None)
        member = SentAs(SCHEME_TYPES[kind])
        move_in(scheme, member, old, where, findings)
    for key in [key for key in scheme if key in ("oauth2SecurityScheme", "oauth2_security_scheme")]:
        child(scheme, key, _oauth, where, findings)


@on_copy
def _requirement(requirement: Obj, where: Steps, findings: Findings) -> None:
    # v0.3 maps each scheme's name straight to its scopes, so no key here may be ignored.
    names = [k for k, v in requirement.items() if k != "schemes" or isinstance(v, (list, tuple))]
    bare = {name: requirement.pop(name) for name in names}
    schemes = requirement.get("schemes")
    if schemes is not None and not isinstance(schemes, dict):
        return
    merged = {name: _scopes(scopes) for name, scopes in (schemes or {}).items()}
    for name, scopes in bare.items():
        key = SentAs(name, name, up=1) if isinstance(name, str) else name
        if merged.setdefault(key, _scopes(scopes)) != _scopes(scopes):
            findings.error((*where, str(name)), "differs from the same scheme under schemes")
    if merged:
        requirement["schemes"] = merged


def _scopes(scopes: Any) -> Any:
    return {SentAs("list"): scopes} if isinstance(scopes, (list, tuple)) else scopes


def _security(holder: Obj, where: Steps, findings: Findings) -> None:
    key, old = key_in(holder, "securityRequirements"), holder.pop("security", None)
    if old is not None and holder.get(key) in (None, []):
        holder.pop(key, None)
        key = SentAs("securityRequirements", "security")
        holder[key] = old
    children(holder, key, _requirement, where, findings)


_skill = on_copy(_security)


@on_copy
def _capabilities(capabilities: Obj, where: Steps, findings: Findings) -> None:
    capabilities.pop(key_in(capabilities, "stateTransitionHistory"), None)


@on_copy
def _lone_interface(interface: Obj, where: Steps, findings: Findings) -> None:
    if "transport" in interface:
        move_in(
            interface,
            SentAs("protocolBinding", "transport"),
            interface.pop("transport"),
            where,
            findings,
        )
        interface.setdefault(key_in(interface, "protocolVersion"), "0.3")


def _interfaces(card: Obj, where: Steps, findings: Findings) -> None:
    """Add v0.3's main and additional interfaces to those that the card lists the v1.0 way."""
    transport_key, version_key = key_in(card, "preferredTransport"), key_in(card, "protocolVersion")
    more_key, key = key_in(card, "additionalInterfaces"), key_in(card, "supportedInterfaces")
    url, transport = card.pop("url", None), card.pop(transport_key, None)
    version, more = card.pop(version_key, None), card.pop(more_key, None)

    old: list[tuple[Any, Steps, Any, Steps]] = []
    if url not in (None, ""):
        old.append((url, ("url",), "JSONRPC" if transport is None else transport, (transport_key,)))
    if more is not None and not isinstance(more, (list, tuple)):
        findings.error((*where, more_key), texts.expected("an array", more))
        return
    for at, extra in enumerate(more or ()):
        if isinstance(extra, dict):
            old.append(
                (
                    extra.get("url"),
                    (more_key, at, "url"),
                    extra.get("transport"),
                    (more_key, at, "transport"),
                )
            )
        else:
            findings.error((*where, more_key, at), texts.expected("an object", extra))

    listed = [] if card.get(key) is None else card[key]
    if not old or not isinstance(listed, (list, tuple)):
        return
    card[key] = interfaces = list(listed)
    seen = {_identity(entry, version is not None) for entry in listed if isinstance(entry, dict)}
    for url, url_steps, transport, transport_steps in old:
        entry = {
            SentAs("url", *url_steps, up=2): url,
            SentAs("protocolBinding", *transport_steps, up=2): transport,
            SentAs("protocolVersion", version_key, up=2): "0.3"
            if version in (None, "")
            else version,
        }
        if (identity := _identity(entry, version is not None)) not in seen:
            seen.add(identity)
            interfaces.append(entry)


def _identity(interface: Obj, with_version: bool) -> tuple[str, ...]:
    values = (
        interface.get(key_in(interface, k)) for k in ("url", "protocolBinding", "protocolVersion")
    )
    url, binding, version = (v if isinstance(v, str) else str(id(interface)) for v in values)
    return url, binding, major_minor(version) if with_version else ""


@on_copy
def _card(card: Obj, where: Steps, findings: Findings) -> None:
    _interfaces(card, where, findings)
    _security(card, where, findings)
    children(card, "skills", _skill, where, findings)
    if isinstance(card.get("authentication"), dict) and card["authentication"].get("schemes"):
        findings.error((*where, "authentication"), "this form from before v0.2 has no twin in v1.0")

    key = key_in(card, "securitySchemes")
    if isinstance(card.get(key), dict):
        card[key] = {
            name: _scheme(v, (*where, key, str(name)), findings) for name, v in card[key].items()
        }

    child(card, "capabilities", _capabilities, where, findings)
    old = key_in(card, "supportsAuthenticatedExtendedCard")
    extended, capabilities = card.pop(old, None), card.get("capabilities")
    if extended is not None and isinstance(capabilities, dict):
        if capabilities.get(key_in(capabilities, "extendedAgentCard")) is None:
            move_in(capabilities, SentAs("extendedAgentCard", old, up=1), extended, where, findings)
    elif extended is True and capabilities is None:
        card["capabilities"] = {"extendedAgentCard": True}


BY_TYPE: dict[str, Translate] = {
    "AgentCard": _card,
    "AgentCapabilities": _capabilities,
    "AgentInterface": _lone_interface,
    "AgentSkill": _skill,
    "SecurityRequirement": _requirement,
    "SecurityScheme": _scheme,
    "OAuth2SecurityScheme": _oauth,
    "OAuthFlows": _flows,
}
