"""A card's `authentication` field, from before v0.2, as security schemes and requirements.

The specification of the time had `{"schemes": ["Bearer", "Basic"]}`, of which a caller picks one.
Real cards also put objects in that list, add `required`, or send one name alone. Each demand
becomes one alternative. `none` is the only one that needs nothing: a demand that we cannot
describe as a scheme stays a requirement, under its own name.
"""

from typing import Any

from a2a_wire_pb import SecurityScheme

from .._protojson.codec import check
from .._protojson.problems import Findings, Reason, SentAs, Steps, quote
from . import card_texts
from .card_limits import CardLimits
from .names import SCHEME_TYPES
from .trees import Obj, drop, key_in
from .upgrade_requirements import needs_of, repeats
from .upgrade_schemes import scheme as upgrade_scheme

_KEY = "authentication"
_NONE = "none"
_HTTP_SCHEMES = {"bearer": "Bearer", "basic": "Basic"}
_OLD_TYPES = {name.lower(): name for name in SCHEME_TYPES}
_MAX_DEMANDS = 100
_TOO_MANY = Reason("card_too_complex", f"lists over {_MAX_DEMANDS} schemes")


def authentication(card: Obj, limits: CardLimits, where: Steps, findings: Findings) -> None:
    """Upgrade the field, after the card's newer security fields."""
    here = (*where, _KEY)
    limits.count(card.get(_KEY), here)
    demands = _demands(card.pop(_KEY, None), here, findings)
    if len(demands) > _MAX_DEMANDS:
        findings.error(here, _TOO_MANY)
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
        findings.error(here, card_texts.contradicts("the card's security requirements"))
    elif not repeats(alternatives, current):
        drop(here, card_texts.not_repeated_in("a list of security requirements"), findings)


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
        demands = [_KEY]
    for key in rest:
        drop((*where, str(key)), card_texts.NO_SUCH_FIELD, findings)
    if is_required:
        return [demand for demand in demands if _name_of(demand).lower() != _NONE] or [_KEY]
    return [*demands, _NONE] if is_optional else demands


def _listed(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return list(value)
    return [value] if value else []


def _name_of(demand: Any) -> str:
    if isinstance(demand, dict):
        names = (demand.get(key) for key in ("scheme", "type", "name"))
        demand = next((name for name in names if name and isinstance(name, str)), None)
    return demand.strip() if isinstance(demand, str) and demand.strip() else _KEY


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
        while schemes.setdefault(SentAs(name, _KEY, up=1), described) != described:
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
        described: Obj = upgrade_scheme(settings, (), findings)
        problems = findings.problems + check(described, SecurityScheme)
        return None if any(problem.severity == "error" for problem in problems) else described
    return None
