"""Canonical cards and their JSON Web Signatures. Needs the `signing` extra."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from a2a_wire_pb import AgentCard, AgentCardSignature

from .._content.messages import strings
from .._extras import needs_extra
from .._leaves import base64
from .._protojson.codec import to_dict
from .._protojson.problems import quote
from .._protojson.syntax import parse_json
from .._schema.shapes import Shape, shape_of

_MAX_SIGNATURES = 32  # each costs a pass over the whole card
_STRIPPED = (
    "it signs the card with its empty values stripped, as the official Python SDK does; that "
    "leaves a security requirement without scopes unprotected, so it takes allow_stripped=True"
)


class SignatureError(ValueError):
    """The card cannot be signed as asked, or none of its signatures verifies."""


def canonical(card: AgentCard) -> bytes:
    """The bytes that a signature covers (8.4.1): RFC 8785 JSON of the card, less its signatures."""
    obj = _unsigned(card)
    _add_required(obj, shape_of(AgentCard.DESCRIPTOR))
    return _serialize(obj)


def _unsigned(card: AgentCard) -> dict[str, Any]:
    obj = to_dict(card)
    obj.pop("signatures", None)
    return obj


def _add_required(obj: dict[str, Any], shape: Shape) -> None:
    for field in shape.fields:
        if field.required and field.json_name not in obj:
            obj[field.json_name] = field.empty_json()
        if field.kind == "message" and (value := obj.get(field.json_name)) is not None:
            for item in [value] if field.is_single else value if field.is_list else value.values():
                _add_required(item, field.shape)


def _serialize(obj: Any) -> bytes:
    with needs_extra("signing"):
        import rfc8785
    return rfc8785.dumps(_as_doubles(obj))


def _as_doubles(value: Any) -> Any:
    """RFC 8785 prints doubles, and its library refuses an `int` beyond 2**53."""
    if isinstance(value, dict):
        return {key: _as_doubles(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_doubles(item) for item in value]
    return float(value) if type(value) is int else value


def _strip(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: kept for key, item in value.items() if (kept := _strip(item)) is not None}
    elif isinstance(value, list):
        value = [kept for item in value if (kept := _strip(item)) is not None]
    return None if value in ("", [], {}) else value


def _algorithms(names: Iterable[str]) -> list[str]:
    allowed = strings(names)
    if not allowed or any(name.lower() == "none" for name in allowed):
        raise SignatureError('name the algorithms to allow, such as ES256; "none" signs nothing')
    return allowed


def sign(
    card: AgentCard, key: Any, *, kid: str, algorithm: str = "ES256", jku: str = ""
) -> AgentCard:
    """A copy of the card with one more signature.

    `key` is a private key as PyJWT takes it: PEM, a `cryptography` key or a `PyJWK`. `kid` names
    it, and `jku` may tell others where its public half is published.
    """
    with needs_extra("signing"):
        import jwt
    _algorithms(algorithm)
    header = {"kid": kid, "typ": "JOSE", **({"jku": jku} if jku else {})}
    payload = canonical(card)
    try:
        protected, _, signature = jwt.PyJWS().encode(payload, key, algorithm, header).split(".")
    except (jwt.PyJWTError, AttributeError, NotImplementedError, TypeError, ValueError) as error:
        text = f"cannot sign with {algorithm}: it is unknown, or needs another kind of private key"
        raise SignatureError(text) from error
    signed = AgentCard.FromString(card.SerializeToString())
    signed.signatures.add(protected=protected, signature=signature)
    return signed


def verify(
    card: AgentCard, keys: Any, *, algorithms: Iterable[str], allow_stripped: bool = False
) -> str:
    """Return the `kid` of the first signature that verifies, or raise `SignatureError`.

    `keys` is one public key as PyJWT takes it, a mapping from `kid` to keys, or a `PyJWKSet`. Keys
    come from nowhere else: a `jku` is never fetched. `allow_stripped` also accepts the official
    Python SDK's form, which does not protect empty values.
    """
    with needs_extra("signing"):
        import jwt
    allowed = _algorithms(algorithms)
    if not card.signatures:
        raise SignatureError("the card is not signed")
    if len(card.signatures) > _MAX_SIGNATURES:
        raise SignatureError(f"the card has over {_MAX_SIGNATURES} signatures")
    if isinstance(keys, jwt.PyJWKSet):
        keys = {key.key_id: key for key in keys.keys}
    payload = canonical(card)
    stripped = cache(lambda: _serialize(_strip(_unsigned(card))))

    reasons = []
    for at, signature in enumerate(card.signatures):
        try:
            kid, key = _key_for(signature, keys, allowed)
            if _matches(signature, payload, key, allowed):
                return kid
            if not _matches(signature, stripped(), key, allowed):
                raise ValueError("it does not match the card, or the key")
            if not allow_stripped:
                raise ValueError(_STRIPPED)
            return kid
        except (jwt.PyJWTError, AttributeError, TypeError, ValueError) as error:
            reasons.append(f"signatures[{at}]: {error}")
    raise SignatureError("; ".join(reasons))


def protected_header(signature: AgentCardSignature) -> dict[str, Any]:
    try:
        header = parse_json(base64.decode(signature.protected))
    except ValueError:
        header = None
    if not isinstance(header, dict):
        raise ValueError("its protected header is not a JSON object in base64url")
    return header


def _key_for(signature: AgentCardSignature, keys: Any, allowed: list[str]) -> tuple[str, Any]:
    header = protected_header(signature)
    kid, algorithm = str(header.get("kid", "")), str(header.get("alg"))
    if algorithm not in allowed:
        raise ValueError(f"its algorithm {quote(algorithm)} is not allowed")
    if isinstance(keys, Mapping) and kid not in keys:
        raise ValueError(f"there is no key for its kid {quote(kid)}")
    key = keys[kid] if isinstance(keys, Mapping) else keys
    # Bare bytes could be a public key, which a forger would use as the HMAC secret.
    is_mixed = not all(name.startswith("HS") for name in allowed)
    if algorithm.startswith("HS") and is_mixed and isinstance(key, (str, bytes)):
        raise ValueError("beside other algorithms, an HMAC secret must be given as a PyJWK")
    # PyJWT pins a JWK to one algorithm, guessing RS256 for an RSA key that names none.
    if getattr(key, "key_type", None) == "RSA" and not getattr(key, "_jwk_data", {}).get("alg"):
        key = key.key
    return kid, key


def _matches(signature: AgentCardSignature, payload: bytes, key: Any, allowed: list[str]) -> bool:
    import jwt

    encoded = jwt.utils.base64url_encode(payload).decode()
    token = f"{signature.protected}.{encoded}.{signature.signature}"
    try:
        jwt.PyJWS().decode(token, key, allowed)
    except jwt.InvalidSignatureError:
        return False
    return True
