"""Agent cards from v1.0 to v0.3. Each function edits `to_dict`'s output."""

from copy import deepcopy
from typing import Any

from a2a_wire_pb import AgentCard, OAuthFlows, SecurityScheme

from .._codec.protojson.codec import to_dict
from .._codec.protojson.problems import Findings, Reason, Steps
from .._codec.protojson.syntax import print_json
from .._codec.schema.policy import V03_INTERFACE_KEYS
from .._translation import Obj, Translate, cannot_express, child, children, refuse
from ._interfaces import MAX_VERSION_LENGTH, OLD_VERSIONS, major_minor
from ._upgrade_security import OLD_SCHEME_KEYS, SCHEME_TYPES

_NO_INTERFACE = Reason(
    "not_in_v03", "v0.3 needs a complete interface with a short version and no tenant"
)
_SCHEME_KINDS: Any = SecurityScheme.DESCRIPTOR.fields_by_camelcase_name
_FLOWS = [field.json_name for field in OAuthFlows.DESCRIPTOR.oneofs_by_name["flow"].fields]
_OLD_FLOWS = ("authorizationCode", "clientCredentials", "implicit", "password")
_INTERFACE_KEYS = {"url", "protocolBinding", "protocolVersion"}
_OLD_CARD_KEYS = (*V03_INTERFACE_KEYS, "security", "supportsAuthenticatedExtendedCard")


def _flows(flows: Obj, where: Steps, findings: Findings) -> Any:
    refuse(flows, tuple(name for name in _FLOWS if name not in _OLD_FLOWS), where, findings)
    for name in flows.keys() & _FLOWS:
        flow = flows[name]
        refuse(flow, ("pkceRequired",), (*where, name), findings)
        flow.setdefault("scopes", {})
        flow.setdefault("authorizationUrl" if name == "implicit" else "tokenUrl", "")
    return flows


def _scheme(scheme: Obj, where: Steps, findings: Findings) -> Any:
    for kind, key in SCHEME_TYPES.items():
        if key in scheme:
            settings = scheme.pop(key)
            if settings.get("location") not in ("cookie", "header", "query"):
                refuse(settings, ("location",), (*where, key), findings)
            if kind == "oauth2":
                child(settings, "flows", _flows, (*where, key), findings)
            fields = _SCHEME_KINDS[key].message_type.fields_by_camelcase_name
            old = {"in" if k == "location" else k: v for k, v in settings.items() if k in fields}
            # Fields kept from a newer schema stay, unless v0.3 would take them for its own.
            kept = scheme | {k: v for k, v in settings.items() if k not in fields}
            refuse(kept, tuple(k for k in kept if k in OLD_SCHEME_KEYS), where, findings)
            harmless = {k: v for k, v in kept.items() if k not in OLD_SCHEME_KEYS}
            return {"type": kind} | old | harmless
    return findings.error(where, cannot_express("this kind of scheme"))


def _requirement(requirement: Obj, where: Steps, findings: Findings) -> Any:
    # v0.3 has no place here for fields that were kept from a newer schema.
    refuse(requirement, tuple(key for key in requirement if key != "schemes"), where, findings)
    needs = requirement.get("schemes", {})
    for name, scopes in needs.items():
        kept = tuple(key for key in scopes if key != "list")
        refuse(scopes, kept, (*where, "schemes", name), findings)
    return {name: scopes.get("list", []) for name, scopes in needs.items()}


def _security(holder: Obj, where: Steps, findings: Findings) -> Any:
    children(holder, "securityRequirements", _requirement, where, findings)
    if "securityRequirements" in holder:
        holder["security"] = holder.pop("securityRequirements")
    return holder


def _capabilities(capabilities: Obj, where: Steps, findings: Findings) -> Any:
    refuse(capabilities, ("extendedAgentCard",), where, findings, " outside a card")
    for extension in capabilities.get("extensions", ()):
        extension.setdefault("uri", "")
    return capabilities


def _interface(interface: Obj, where: Steps, findings: Findings) -> Any:
    refuse(interface, ("tenant",), where, findings)
    return {"url": interface.get("url", ""), "transport": interface.get("protocolBinding", "")}


def _lone_interface(interface: Obj, where: Steps, findings: Findings) -> Any:
    if not _is_old(interface):
        refuse(interface, ("protocolVersion",), where, findings, " outside a card")
    kept = {key: value for key, value in interface.items() if key not in _INTERFACE_KEYS}
    return kept | _interface(interface, where, findings)


def _is_old(interface: Obj) -> bool:
    return major_minor(interface.get("protocolVersion", "")) in OLD_VERSIONS


def _fits_old_fields(interface: Obj) -> bool:
    is_complete = interface.keys() >= _INTERFACE_KEYS and "tenant" not in interface
    return is_complete and len(interface["protocolVersion"]) <= MAX_VERSION_LENGTH


def _interfaces(card: Obj, where: Steps, findings: Findings) -> None:
    """A v0.3 card has one version and no tenants. If that leaves an interface out, or changes their
    order, `supportedInterfaces` stays beside the v0.3 fields, as in the official servers' cards."""
    listed = card.get("supportedInterfaces", [])
    usable = list(filter(_fits_old_fields, listed))
    if not usable:
        findings.error((*where, "supportedInterfaces"), _NO_INTERFACE)
        return
    version = next(filter(_is_old, usable), usable[0])["protocolVersion"]
    chosen = [interface for interface in usable if interface["protocolVersion"] == version]
    main, *more = (_interface(interface, where, findings) for interface in chosen)
    card |= {
        "url": main["url"],
        "preferredTransport": main["transport"],
        "protocolVersion": version,
    }
    if more:
        card["additionalInterfaces"] = more
    distinct = {(interface["url"], interface["transport"]) for interface in (main, *more)}
    if len(distinct) == len(listed) and all(entry.keys() == _INTERFACE_KEYS for entry in listed):
        del card["supportedInterfaces"]


def _card(card: Obj, where: Steps, findings: Findings) -> Any:
    card = {"name": "", "capabilities": {}, **card}
    _interfaces(card, where, findings)
    if "extendedAgentCard" in card["capabilities"]:
        card["supportsAuthenticatedExtendedCard"] = card["capabilities"].pop("extendedAgentCard")
    child(card, "capabilities", _capabilities, where, findings)
    for name in card.get("securitySchemes", ()):
        child(card["securitySchemes"], name, _scheme, (*where, "securitySchemes"), findings)
    children(card, "skills", _security, where, findings)
    return _security(card, where, findings)


class _IgnoredFindings(Findings):
    def error(self, where: Steps, reason: object) -> None:
        pass


def to_json(card: AgentCard, *, indent: int | None = None) -> str:
    """Write a card to publish: v1.0, with v0.3's fields beside it if it has a v0.3 interface.

    `from_json` reads the same card back, so its signatures still verify.
    """
    obj = to_dict(card)
    _add_old_fields(obj)
    return print_json(obj, indent)


def _add_old_fields(card: Obj) -> None:
    """Put v0.3's fields beside those of a v1.0 card, if it has a v0.3 interface.

    What v0.3 cannot express is no error here, since the v1.0 fields still say it.
    """
    if not any(_fits_old_fields(i) and _is_old(i) for i in card.get("supportedInterfaces", ())):
        return
    old = _card(deepcopy(card), (), _IgnoredFindings())
    card |= {key: old[key] for key in _OLD_CARD_KEYS if key in old}
    for name, scheme in card.get("securitySchemes", {}).items():
        twin = old["securitySchemes"][name] or {}
        scheme |= {key: value for key, value in twin.items() if key in OLD_SCHEME_KEYS}
    for skill, old_skill in zip(card["skills"], old["skills"], strict=True):
        if "security" in old_skill:
            skill["security"] = old_skill["security"]
    for extension in card.get("capabilities", {}).get("extensions", ()):
        extension.setdefault("uri", "")


BY_TYPE: dict[str, Translate] = {
    "AgentCard": _card,
    "AgentCapabilities": _capabilities,
    "AgentInterface": _lone_interface,
    "AgentSkill": _security,
    "SecurityRequirement": _requirement,
    "SecurityScheme": _scheme,
    "OAuthFlows": _flows,
}
