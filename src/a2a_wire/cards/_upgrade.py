"""Agent cards as they are really sent, to v1.0: v0.3 and older, hybrids, and the JS SDK's form."""

from typing import Any

from .._codec.protojson import texts
from .._codec.protojson.problems import Findings, Reason, SentAs, Steps
from .._translation import Obj, Translate, child, contradicts, drop, key_in, move_in, on_copy
from . import _upgrade_security as security
from ._interfaces import MAX_VERSION_LENGTH, major_minor
from ._upgrade_security import NO_SUCH_FIELD, CardLimits, Pieces, not_repeated_in

_LONG_VERSION = Reason("card_too_complex", f"is over {MAX_VERSION_LENGTH} characters long")
_IDENTIFYING = ("url", "protocolBinding", "protocolVersion")


@on_copy
def card(obj: Obj, where: Steps, findings: Findings) -> None:
    limits = CardLimits()
    _interfaces(obj, limits, where, findings)
    pieces = security.schemes(obj, limits, where, findings)
    security.requirements(obj, pieces, limits, where, findings)
    security.authentication(obj, limits, where, findings)
    _skills(obj, pieces, limits, where, findings)
    child(obj, "capabilities", _capabilities, where, findings)
    _extended_card(obj, where, findings)


def _interfaces(card: Obj, limits: CardLimits, where: Steps, findings: Findings) -> None:
    """Add v0.3's main and additional interfaces to those that the card lists the v1.0 way.

    v0.3 has one main `url` with its `preferredTransport`, further ones in `additionalInterfaces`,
    and one `protocolVersion` for them all. v1.0 lists each with its own version.
    """
    transport_key, version_key = key_in(card, "preferredTransport"), key_in(card, "protocolVersion")
    more_key, key = key_in(card, "additionalInterfaces"), key_in(card, "supportedInterfaces")
    url, transport = card.pop("url", None), card.pop(transport_key, None)
    version, more = card.pop(version_key, None), card.pop(more_key, None)
    listed = [] if card.get(key) is None else card[key]
    limits.count(listed, (*where, key))
    limits.count(more, (*where, more_key))
    if isinstance(version, str) and len(version) > MAX_VERSION_LENGTH:
        findings.error((*where, version_key), _LONG_VERSION)
        version = version[:MAX_VERSION_LENGTH]

    # Each `SentAs` leaves `supportedInterfaces[n]`, two steps up, for the place of the old field.
    shared_version = {
        SentAs("protocolVersion", version_key, up=2): "0.3" if version in (None, "") else version
    }
    old: list[Obj] = []
    has_main = url not in (None, "")
    if has_main:
        binding = "JSONRPC" if transport is None else transport
        main = {
            SentAs("url", "url", up=2): url,
            SentAs("protocolBinding", transport_key, up=2): binding,
        }
        old.append(main | shared_version)
    old += _additional(more, more_key, shared_version, limits, where, findings)
    if not isinstance(listed, (list, tuple)):
        return  # the codec refuses it

    seen = {_identity(entry, version is not None) for entry in listed if isinstance(entry, dict)}
    if transport and not has_main and not any(transport == known[1] for known in seen):
        drop((*where, transport_key), not_repeated_in(key), findings)
    if version and not old and not any(major_minor(str(version)) == known[2] for known in seen):
        drop((*where, version_key), not_repeated_in(key), findings)
    if old:
        card[key] = list(listed)
    for entry in old:
        if (identity := _identity(entry, version is not None)) not in seen:
            seen.add(identity)
            card[key].append(entry)
            continue
        for extra in entry:
            if extra not in _IDENTIFYING:
                drop((*where, key, 0, extra), NO_SUCH_FIELD, findings)


def _additional(
    more: Any, key: str, shared_version: Obj, limits: CardLimits, where: Steps, findings: Findings
) -> list[Obj]:
    if not isinstance(more, (list, tuple)):
        if more is not None:
            findings.error((*where, key), texts.expected("an array", more))
        return []
    entries = []
    for at, sent in enumerate(more):
        if not isinstance(sent, dict):
            findings.error((*where, key, at), texts.expected("an object", sent))
            continue
        limits.count(sent, (*where, key, at))
        entry = {
            SentAs(str(name), key, at, str(name), up=2): value
            for name, value in {"url": None, **sent}.items()
            if name != "transport"
        }
        if "transport" in sent or key_in(entry, "protocolBinding") not in entry:
            binding_key = SentAs("protocolBinding", key, at, "transport", up=2)
            move_in(entry, binding_key, sent.get("transport"), (*where, key, at), findings)
        entries.append(
            entry if key_in(entry, "protocolVersion") in entry else entry | shared_version
        )
    return entries


def _identity(interface: Obj, with_version: bool) -> tuple[str, ...]:
    values = (interface.get(key_in(interface, name)) for name in _IDENTIFYING)
    # A value of the wrong type equals no other, so that it stays for the codec to refuse.
    url, binding, version = (
        value or "" if isinstance(value, str | None) else str(id(interface)) for value in values
    )
    return url, binding, major_minor(version) if with_version else ""


@on_copy
def _lone_interface(interface: Obj, where: Steps, findings: Findings) -> None:
    if "transport" in interface:
        binding_key = SentAs("protocolBinding", "transport")
        move_in(interface, binding_key, interface.pop("transport"), where, findings)
        interface.setdefault(key_in(interface, "protocolVersion"), "0.3")


def _skills(obj: Obj, pieces: Pieces, limits: CardLimits, where: Steps, findings: Findings) -> None:
    if not isinstance(obj.get("skills"), (list, tuple)):
        return
    skills: list[Any] = list(obj["skills"])
    obj["skills"] = skills
    for at, skill in enumerate(skills):
        # Only a skill's security changed between the versions.
        if isinstance(skill, dict) and not security.REQUIREMENTS_KEYS.isdisjoint(skill):
            here = (*where, "skills", at)
            limits.count([skill], here)
            skills[at] = dict(skill)
            security.requirements(skills[at], pieces, limits, here, findings)


@on_copy
def _lone_skill(skill: Obj, where: Steps, findings: Findings) -> None:
    security.requirements(skill, {}, CardLimits(), where, findings)


def _lone_requirement(obj: Any, where: Steps, findings: Findings) -> Any:
    return security.requirement(obj, CardLimits(), where, findings)


@on_copy
def _capabilities(capabilities: Obj, where: Steps, findings: Findings) -> None:
    key = key_in(capabilities, "stateTransitionHistory")
    if capabilities.pop(key, None):  # false says no more than leaving it out
        drop((*where, key), NO_SUCH_FIELD, findings)


def _extended_card(obj: Obj, where: Steps, findings: Findings) -> None:
    """This flag moved into `capabilities`."""
    old_key = key_in(obj, "supportsAuthenticatedExtendedCard")
    flag, capabilities = obj.pop(old_key, None), obj.get("capabilities")
    if flag and capabilities is None:
        obj["capabilities"] = capabilities = {}
    if flag is None or not isinstance(capabilities, dict):
        return
    twin = capabilities.get(key_in(capabilities, "extendedAgentCard"))
    if twin is None:
        move_in(capabilities, SentAs("extendedAgentCard", old_key, up=1), flag, where, findings)
    elif twin is not flag:
        findings.error((*where, old_key), contradicts("capabilities.extendedAgentCard"))


BY_TYPE: dict[str, Translate] = {
    "AgentCard": card,
    "AgentCapabilities": _capabilities,
    "AgentInterface": _lone_interface,
    "AgentSkill": _lone_skill,
    "SecurityRequirement": _lone_requirement,
    "SecurityScheme": security.scheme,
    "OAuth2SecurityScheme": security.oauth,
    "OAuthFlows": security.flows,
}
