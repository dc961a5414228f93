"""Security requirements as they are really sent, to v1.0, with no scheme or scope dropped.

A card or a skill lists alternatives, and each names schemes that are needed together, with their
scopes. v0.3 writes one as `{"oauth": ["read"]}` under `security`, and v1.0 as
`{"schemes": {"oauth": {"list": ["read"]}}}` under `securityRequirements`.
"""

import itertools
import math
from typing import Any

from .._protojson.problems import Findings, Reason, SentAs, Steps
from . import card_texts
from .card_limits import CardLimits
from .trees import Obj, children, drop, key_in, on_copy
from .upgrade_schemes import Pieces

KEYS = frozenset({"security", "securityRequirements", "security_requirements"})

_MAX_ALTERNATIVES = 16
_TOO_MANY_FLOWS = Reason("card_too_complex", "combines too many schemes that have several flows")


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
        drop((*where, "security"), card_texts.not_repeated_in(key), findings)
    elif old and isinstance(current, list) and not repeats(old, current):
        findings.error((*where, "security"), card_texts.contradicts(key))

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
            findings.error((*where, str(name)), card_texts.contradicts("its twin under schemes"))
    if merged:
        obj["schemes"] = merged


def _scopes(scopes: Any) -> Any:
    return {SentAs("list"): scopes} if isinstance(scopes, (list, tuple)) else scopes


def needs_of(alternative: Any) -> Obj:
    """The schemes that an upgraded requirement names, with their scopes."""
    needs = alternative.get("schemes") if isinstance(alternative, dict) else None
    return needs if isinstance(needs, dict) else {}


def repeats(old: Any, current: list[Any]) -> bool:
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
