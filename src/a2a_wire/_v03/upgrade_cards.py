"""Agent cards as they are really sent, to v1.0: v0.3 and older, hybrids, and the JS SDK's form."""

from typing import Any

from .._protojson.problems import Findings, SentAs, Steps
from . import card_texts, upgrade_requirements, upgrade_schemes
from .card_limits import CardLimits
from .trees import Obj, Translate, child, drop, key_in, move_in, on_copy
from .upgrade_authentication import authentication
from .upgrade_interfaces import interfaces, lone_interface
from .upgrade_requirements import requirements
from .upgrade_schemes import Pieces


@on_copy
def card(obj: Obj, where: Steps, findings: Findings) -> None:
    limits = CardLimits()
    interfaces(obj, limits, where, findings)
    pieces = upgrade_schemes.schemes(obj, limits, where, findings)
    requirements(obj, pieces, limits, where, findings)
    authentication(obj, limits, where, findings)
    _skills(obj, pieces, limits, where, findings)
    child(obj, "capabilities", _capabilities, where, findings)
    _extended_card(obj, where, findings)


def _skills(obj: Obj, pieces: Pieces, limits: CardLimits, where: Steps, findings: Findings) -> None:
    if not isinstance(obj.get("skills"), (list, tuple)):
        return
    skills: list[Any] = list(obj["skills"])
    obj["skills"] = skills
    for at, skill in enumerate(skills):
        # Only a skill's security changed between the versions.
        if isinstance(skill, dict) and not upgrade_requirements.KEYS.isdisjoint(skill):
            here = (*where, "skills", at)
            limits.count([skill], here)
            skills[at] = dict(skill)
            requirements(skills[at], pieces, limits, here, findings)


@on_copy
def _lone_skill(skill: Obj, where: Steps, findings: Findings) -> None:
    requirements(skill, {}, CardLimits(), where, findings)


def _lone_requirement(obj: Any, where: Steps, findings: Findings) -> Any:
    return upgrade_requirements.requirement(obj, CardLimits(), where, findings)


@on_copy
def _capabilities(capabilities: Obj, where: Steps, findings: Findings) -> None:
    key = key_in(capabilities, "stateTransitionHistory")
    if capabilities.pop(key, None):  # false says no more than leaving it out
        drop((*where, key), card_texts.NO_SUCH_FIELD, findings)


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
        findings.error((*where, old_key), card_texts.contradicts("capabilities.extendedAgentCard"))


BY_TYPE: dict[str, Translate] = {
    "AgentCard": card,
    "AgentCapabilities": _capabilities,
    "AgentInterface": lone_interface,
    "AgentSkill": _lone_skill,
    "SecurityRequirement": _lone_requirement,
    "SecurityScheme": upgrade_schemes.scheme,
    "OAuth2SecurityScheme": upgrade_schemes.oauth,
    "OAuthFlows": upgrade_schemes.flows,
}
