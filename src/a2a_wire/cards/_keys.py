"""Finding the keys that may have made a signature."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._extras import needs_extra


class Key(NamedTuple):
    """A key to verify with."""

    material: Any
    """As PyJWT's `decode` takes it."""
    kid: str | None = None
    """None if it stands for every `kid`."""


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
