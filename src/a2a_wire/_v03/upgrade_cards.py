"""Agent cards as they are really sent, to v1.0: v0.3, hybrids, and the JS SDK's own form."""

from typing import Any

from .._protojson import texts
from .._protojson.problems import Findings, SentAs, Steps
from . import upgrade_security as security
from .names import MAX_VERSION_LENGTH, major_minor
from .trees import Obj, Translate, child, children, key_in, move_in, on_copy


def _skill(aliases: security.Aliases) -> Translate:
    return on_copy(lambda skill, *context: security.requirements(skill, aliases, *context))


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

    if isinstance(version, str) and len(version) > MAX_VERSION_LENGTH:
        findings.error((*where, version_key), f"is over {MAX_VERSION_LENGTH} characters long")
        return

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
    # A value of the wrong type equals no other, so that it stays for the codec to refuse.
    url, binding, version = (
        v or "" if isinstance(v, str | None) else str(id(interface)) for v in values
    )
    return url, binding, major_minor(version) if with_version else ""


@on_copy
def _card(card: Obj, where: Steps, findings: Findings) -> None:
    _interfaces(card, where, findings)
    aliases = security.schemes(card, where, findings)
    security.requirements(card, aliases, where, findings)
    children(card, "skills", _skill(aliases), where, findings)
    if isinstance(card.get("authentication"), dict) and card["authentication"].get("schemes"):
        findings.error((*where, "authentication"), "this form from before v0.2 has no twin in v1.0")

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
    "AgentSkill": _skill({}),
    **security.BY_TYPE,
}
