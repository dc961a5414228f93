"""Agent cards from v1.0 to v0.3. Each function edits `to_dict`'s output."""

from typing import Any

from .._protojson.problems import Findings, Steps
from .downgrade import refuse
from .names import MAX_VERSION_LENGTH, SCHEME_TYPES, VERSIONS, major_minor
from .trees import Obj, Translate, child, children


def _flows(flows: Obj, where: Steps, findings: Findings) -> Any:
    refuse(flows, ("deviceCode",), where, findings)
    for name, flow in flows.items():
        refuse(flow, ("pkceRequired",), (*where, name), findings)
        flow.setdefault("scopes", {})
        flow.setdefault("authorizationUrl" if name == "implicit" else "tokenUrl", "")
    return flows


def _scheme(scheme: Obj, where: Steps, findings: Findings) -> Any:
    for kind, key in SCHEME_TYPES.items():
        if key in scheme:
            if scheme[key].get("location") not in ("cookie", "header", "query"):
                refuse(scheme[key], ("location",), (*where, key), findings)
            child(scheme[key], "flows", _flows, (*where, key), findings)
            return {"type": kind} | {
                "in" if k == "location" else k: v for k, v in scheme[key].items()
            }
    return findings.error(where, "v0.3 cannot express this kind of scheme")


def _requirement(requirement: Obj, where: Steps, findings: Findings) -> Any:
    return {name: scopes.get("list", []) for name, scopes in requirement.get("schemes", {}).items()}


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
    return _interface(interface, where, findings)


def _is_old(interface: Obj) -> bool:
    return major_minor(interface.get("protocolVersion", "")) in VERSIONS


def _fits_old_fields(interface: Obj) -> bool:
    is_complete = interface.keys() == {"url", "protocolBinding", "protocolVersion"}
    return is_complete and len(interface["protocolVersion"]) <= MAX_VERSION_LENGTH


def _interfaces(card: Obj, where: Steps, findings: Findings) -> None:
    """A v0.3 card has one version and no tenants. If that leaves an interface out, or changes their
    order, `supportedInterfaces` stays beside the v0.3 fields, as in the official servers' cards."""
    listed = card.get("supportedInterfaces", [])
    usable = list(filter(_fits_old_fields, listed))
    if not usable:
        findings.error(
            (*where, "supportedInterfaces"),
            "v0.3 needs a complete interface with a short version and no tenant",
        )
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
    if chosen == listed and len({(i["url"], i["transport"]) for i in (main, *more)}) == len(listed):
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


BY_TYPE: dict[str, Translate] = {
    "AgentCard": _card,
    "AgentCapabilities": _capabilities,
    "AgentInterface": _lone_interface,
    "AgentSkill": _security,
    "SecurityRequirement": _requirement,
    "SecurityScheme": _scheme,
    "OAuthFlows": _flows,
}
