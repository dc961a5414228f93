"""A card's JSON Web Signatures (8.4), and the bytes that they cover. Needs the `signing` extra."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from a2a_wire_pb import AgentCard, AgentCardSignature

from .._codec.formats import base64
from .._codec.protojson.codec import to_dict
from .._codec.protojson.problems import quote
from .._codec.protojson.syntax import parse_json
from .._codec.schema.official import as_ours
from .._codec.schema.shapes import Shape, shape_of
from .._extras import needs_extra
from .._messages.content.messages import strings

_MAX_SIGNATURES = 32  # each costs a pass over the whole card

# A card's stripped form is also the canonical form of another card, one without its empty security
# requirements. This protected header keeps our second signature from vouching for that card.
_STRIPPED_HEADER = "a2a_stripped"


class SignatureError(ValueError):
    """The card cannot be signed as asked, or none of its signatures verifies."""


class StrippedSignatureError(SignatureError):
    """A signature would verify with `allow_stripped`."""

    def __init__(self, reasons: str) -> None:
        super().__init__(reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        return f"{self.reasons}; allow_stripped=True accepts that"


class Key(NamedTuple):
    """A key to verify with."""

    material: Any
    """PEM, an HMAC secret, a `cryptography` key, or one of PyJWT's."""
    kid: str | None = None
    """None if it stands for every `kid`."""


class Verified(NamedTuple):
    kid: str
    is_stripped: bool


def sign(
    card: AgentCard,
    key: Any,
    *,
    kid: str,
    algorithm: str = "ES256",
    jku: str = "",
    also_stripped: bool = False,
) -> AgentCard:
    """A copy of the card with one more signature. It needs the `signing` extra.

    Args:
        key: A private key: PEM, a `cryptography` key, a `jwt.Key` or a `PyJWK`.
        kid: The key's id, by which a verifier finds the public key.
        algorithm: A JWS algorithm that fits the key. Any other raises `SignatureError`.
        jku: The URL of a JWK set that has the public key.
        also_stripped: Add a second signature for the official Python SDK, if it needs one. It
            leaves out empty values, such as a security requirement without scopes.
    """
    _algorithms(algorithm)
    card = as_ours(card)
    header: dict[str, Any] = {"kid": kid, "typ": "JOSE", **({"jku": jku} if jku else {})}
    payload = canonical(card)
    signed = deepcopy(card)
    signed.signatures.append(_signature(payload, key, algorithm, header))
    if also_stripped:
        known = deepcopy(card)
        known.DiscardUnknownFields()  # that SDK drops them as it reads a card
        if (theirs := stripped(known)) != payload:
            header[_STRIPPED_HEADER] = True
            signed.signatures.append(_signature(theirs, key, algorithm, header))
    return signed


def _signature(
    payload: bytes, key: Any, algorithm: str, header: dict[str, Any]
) -> AgentCardSignature:
    with needs_extra("signing"):
        import jwt
    try:
        token = jwt.PyJWS().encode(payload, _bound(key, algorithm), algorithm, header)
    except (jwt.PyJWTError, AttributeError, NotImplementedError, TypeError, ValueError) as error:
        text = f"cannot sign with {algorithm}: it is unknown, or needs another kind of private key"
        raise SignatureError(text) from error
    protected, _, signature = token.split(".")
    return AgentCardSignature(protected=protected, signature=signature)


def _bound(key: Any, algorithm: str) -> Any:
    """PyJWT wants each key bound to an algorithm. Its own keys are bound already."""
    import jwt

    return key if isinstance(key, (jwt.Key, jwt.PyJWK)) else jwt.Key.load(key, algorithm)


def verify(
    card: AgentCard, keys: Any, *, algorithms: Iterable[str], allow_stripped: bool = False
) -> str:
    """Return the `kid` of a signature that verifies, or raise `SignatureError`.

    Args:
        keys: One public key in a form that `sign` takes, a mapping from `kid` to keys, a
            `PyJWKSet`, or a JWK or JWK set as a dict. A card's own `jku` is never fetched.
        algorithms: The JWS algorithms to accept, such as `["ES256"]`.
        allow_stripped: Also accept the official Python SDK's form, which does not protect empty
            values.
    """
    return find_valid_signature(card, keys, algorithms, allow_stripped).kid


def find_valid_signature(
    card: AgentCard, keys: Any, algorithms: Iterable[str], allow_stripped: bool
) -> Verified:
    """A signature of the canonical form if there is one, or else one of the stripped form."""
    allowed, candidates = _algorithms(algorithms), verifying_keys(keys)
    if not card.signatures:
        raise SignatureError("the card is not signed")
    if len(card.signatures) > _MAX_SIGNATURES:
        raise SignatureError(f"the card has over {_MAX_SIGNATURES} signatures")
    payload, stripped_payload = canonical(card), cache(lambda: stripped(card))

    reasons, weaker = [], None
    for at, signature in enumerate(card.signatures):
        try:
            verified = _verify_one(signature, payload, stripped_payload, candidates, allowed)
        except ValueError as error:
            reasons.append(f"signatures[{at}]: {error}")
            continue
        if not verified.is_stripped:
            return verified
        weaker = weaker or verified
        reasons.append(
            f"signatures[{at}]: it signs the card with its empty values stripped, as the official "
            "Python SDK does, which leaves a security requirement without scopes unprotected"
        )
    if weaker and allow_stripped:
        return weaker
    raise (StrippedSignatureError if weaker else SignatureError)("; ".join(reasons))


def _verify_one(
    signature: AgentCardSignature,
    payload: bytes,
    stripped_payload: Callable[[], bytes],
    candidates: list[Key],
    allowed: list[str],
) -> Verified:
    """Try every key that has the signature's `kid`. A ValueError says why none fits."""
    header = protected_header(signature)
    kid, algorithm = str(header.get("kid", "")), str(header.get("alg"))
    if algorithm not in allowed:
        raise ValueError(f"its algorithm {quote(algorithm)} is not allowed")
    keys = [key.material for key in candidates if key.kid in (None, kid)]
    if not keys:
        raise ValueError(f"there is no key for its kid {quote(kid)}")

    reasons = []
    for key in keys:
        try:
            _refuse_key_confusion(key, algorithm, allowed)
            if _STRIPPED_HEADER not in header and _matches(signature, payload, key, algorithm):
                return Verified(kid, is_stripped=False)
            if _matches(signature, stripped_payload(), key, algorithm):
                return Verified(kid, is_stripped=True)
            reasons.append("it does not match the card, or the key")
        except ValueError as error:
            reasons.append(str(error))
    raise ValueError(", and ".join(dict.fromkeys(reasons)))


def _algorithms(names: Iterable[str]) -> list[str]:
    allowed = strings(names)
    if not allowed or any(name.lower() == "none" for name in allowed):
        raise SignatureError('name the algorithms to allow, such as ES256; "none" signs nothing')
    return allowed


def protected_header(signature: AgentCardSignature) -> dict[str, Any]:
    try:
        header = parse_json(base64.decode(signature.protected))
    except ValueError:
        header = None
    if not isinstance(header, dict):
        raise ValueError("its protected header is not a JSON object in base64url")
    return header


def _refuse_key_confusion(key: Any, algorithm: str, allowed: list[str]) -> None:
    """Bare bytes could be a public key, which a forger would use as the HMAC secret."""
    is_mixed = not all(name.startswith("HS") for name in allowed)
    if algorithm.startswith("HS") and is_mixed and isinstance(key, (str, bytes)):
        raise ValueError("beside other algorithms, an HMAC secret must be a jwt.Key or a JWK")


def _matches(signature: AgentCardSignature, payload: bytes, key: Any, algorithm: str) -> bool:
    import jwt

    encoded = jwt.utils.base64url_encode(payload).decode()
    token = f"{signature.protected}.{encoded}.{signature.signature}"
    try:
        jwt.PyJWS().decode(token, _bound(key, algorithm), [algorithm])
    except jwt.InvalidSignatureError:
        return False
    except (jwt.PyJWTError, AttributeError, TypeError) as error:
        raise ValueError(str(error)) from None
    return True


def verifying_keys(keys: Any) -> list[Key]:
    """The keys in any form that `verify` takes, less those that are meant for encryption."""
    with needs_extra("signing"):
        import jwt
    named: Iterator[tuple[str | None, Any]]
    if isinstance(keys, jwt.PyJWKSet):
        named = ((key.key_id or "", key) for key in keys.keys)
    elif isinstance(keys, Mapping) and isinstance(keys.get("keys"), list):
        named = ((str(key.get("kid", "")), key) for key in keys["keys"] if isinstance(key, Mapping))
    elif isinstance(keys, Mapping) and "kty" not in keys:
        named = iter(keys.items())
    else:
        named = iter([(None, keys)])
    return [Key(found, kid) for kid, key in named if (found := _material(key)) is not None]


def _material(key: Any) -> Any:
    """A key as PyJWT takes it, or None for a JWK that is not for verifying signatures."""
    import jwt

    if isinstance(key, Mapping):
        operations = key.get("key_ops", ["verify"])
        if not isinstance(operations, list) or "verify" not in operations:
            return None
        try:
            jwk = jwt.PyJWK(dict(key))
        except (jwt.PyJWTError, KeyError, TypeError, ValueError):
            return None  # RFC 7517 has a reader skip the keys that it does not understand
        names_algorithm = "alg" in key
    elif isinstance(key, jwt.PyJWK):
        # PyJWT reports RS256 for an RSA key that names no algorithm, so RS256 tells us nothing.
        jwk, names_algorithm = key, key.algorithm_name != "RS256"
    else:
        return key
    if jwk.public_key_use not in (None, "sig"):
        return None
    # A PyJWK verifies only its own algorithm, and the bare key any that fits it.
    return jwk.key if jwk.key_type == "RSA" and not names_algorithm else jwk


def canonical(card: AgentCard) -> bytes:
    """The bytes that a signature covers (8.4.1): RFC 8785 JSON of the card, less its signatures.

    Fields that were read with `keep_unknown` are part of it.
    """
    obj = _unsigned(card)
    _add_required(obj, shape_of(AgentCard.DESCRIPTOR))
    return _serialize(obj)


def stripped(card: AgentCard) -> bytes:
    """What the official Python SDK signs instead: the same, without any empty value."""
    return _serialize(_strip(_unsigned(card)))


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


def _strip(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: kept for key, item in value.items() if (kept := _strip(item)) is not None}
    elif isinstance(value, list):
        value = [kept for item in value if (kept := _strip(item)) is not None]
    return None if value in ("", [], {}) else value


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
    if type(value) is not int:
        return value
    # A kept field may hold any integer. Rounding it would let one signature cover its neighbours.
    double = float(Decimal(value))
    if value not in (double, Decimal(repr(double))):
        raise SignatureError("the card has no canonical form: it holds an integer beyond a double")
    return double
