"""A card's v0.3 addresses, as v1.0 interfaces.

v0.3 has one main `url` with its `preferredTransport`, further ones in `additionalInterfaces`, and
one `protocolVersion` for them all. v1.0 lists each with its own version in `supportedInterfaces`.
"""

from typing import Any

from .._protojson import texts
from .._protojson.problems import Findings, Reason, SentAs, Steps
from . import card_texts
from .card_limits import CardLimits
from .names import MAX_VERSION_LENGTH, major_minor
from .trees import Obj, drop, key_in, move_in, on_copy

_LONG_VERSION = Reason("card_too_complex", f"is over {MAX_VERSION_LENGTH} characters long")
_IDENTIFYING = ("url", "protocolBinding", "protocolVersion")


def interfaces(card: Obj, limits: CardLimits, where: Steps, findings: Findings) -> None:
    """Add v0.3's main and additional interfaces to those that the card lists the v1.0 way."""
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
        drop((*where, transport_key), card_texts.not_repeated_in(key), findings)
    if version and not old and not any(major_minor(str(version)) == known[2] for known in seen):
        drop((*where, version_key), card_texts.not_repeated_in(key), findings)
    if old:
        card[key] = list(listed)
    for entry in old:
        if (identity := _identity(entry, version is not None)) not in seen:
            seen.add(identity)
            card[key].append(entry)
            continue
        for extra in entry:
            if extra not in _IDENTIFYING:
                drop((*where, key, 0, extra), card_texts.NO_SUCH_FIELD, findings)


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
def lone_interface(interface: Obj, where: Steps, findings: Findings) -> None:
    if "transport" in interface:
        binding_key = SentAs("protocolBinding", "transport")
        move_in(interface, binding_key, interface.pop("transport"), where, findings)
        interface.setdefault(key_in(interface, "protocolVersion"), "0.3")
