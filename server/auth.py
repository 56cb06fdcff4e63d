"""Who is calling: a token's user, or the one local user."""

import asyncio
import math
import ssl
import time
from uuid import UUID

import aiohttp
import jwt
import structlog

from memory.store import User
from server.config import Settings
from server.errors import RefusalError

LOCAL_USER_ID = str(UUID(int=0))
_ROLE = "authenticated"
_KEYS_FRESH_SECONDS = 600
_REFETCH_AFTER_SECONDS = 1
_FETCH_DEADLINE_SECONDS = 5

log = structlog.get_logger()


def _unauthorized(message: str, code: str = "unauthorized") -> RefusalError:
    return RefusalError(code, message, 401)


class SigningKeys:
    """A Supabase project's public keys. An unknown key id fetches them again, at a bounded rate."""

    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        self._url = url
        self._tls = tls
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = asyncio.Lock()

    async def find(self, key_id: str | None) -> jwt.PyJWK:
        is_stale = time.monotonic() - self._fetched_at > _KEYS_FRESH_SECONDS
        if key_id not in self._keys or (is_stale and not self._fetching.locked()):
            await self._refresh()
        if key := self._keys.get(key_id):
            return key
        if self._tried_at > self._fetched_at:
            raise RefusalError("auth_unavailable", "The sign-in keys could not be fetched.", 503)
        raise _unauthorized("The token is signed with a key that this project does not have.")

    async def fetch(self) -> int:
        """Return how many keys there are, or raise what went wrong."""
        deadline = aiohttp.ClientTimeout(total=_FETCH_DEADLINE_SECONDS)
        async with (
            aiohttp.ClientSession(timeout=deadline, raise_for_status=True) as http,
            http.get(self._url, ssl=self._tls) as response,
        ):
            listed = (await response.json(content_type=None))["keys"]
        keys = jwt.PyJWKSet(listed).keys if listed else []
        self._keys = {key.key_id: key for key in keys}
        self._fetched_at = time.monotonic()
        return len(keys)

    async def _refresh(self) -> None:
        async with self._fetching:
            if time.monotonic() - self._tried_at < _REFETCH_AFTER_SECONDS:
                return
            try:
                await self.fetch()
                self._tried_at = self._fetched_at
            except FETCH_ERRORS as error:
                self._tried_at = time.monotonic()
                log.warning("signing_keys_unavailable", cause=type(error).__name__)


FETCH_ERRORS = (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError, jwt.PyJWTError)


class Authenticator:
    def __init__(self, settings: Settings, keys: SigningKeys | None) -> None:
        supabase = settings.supabase_url
        secret = settings.supabase_jwt_secret if supabase else settings.jwt_secret
        self.is_on = settings.auth != "none"
        self.keys = keys
        self._secret = secret.get_secret_value() if secret else None
        self._issuer = settings.jwt_issuer or (supabase and f"{supabase}/auth/v1")

    async def identify(self, token: str | None) -> User:
        if not self.is_on:
            return User(LOCAL_USER_ID)
        if not token:
            raise _unauthorized("Sign in first: this server needs a token.")
        try:
            key, algorithm = await self._key_for(token)
            claims = jwt.decode(
                token,
                key,
                [algorithm],
                audience=_ROLE,
                # An issuer's clock may run a little ahead of ours.
                options={"require": ["exp", "sub", "role"], "verify_iat": False},
            )
            user_id = str(UUID(claims["sub"]))
        except jwt.ExpiredSignatureError:
            raise _unauthorized("The token has expired.", "token_expired") from None
        except jwt.PyJWTError as error:
            raise _unauthorized(f"The token is not a signed-in user's: {error}") from None
        except ValueError:
            raise _unauthorized("The token's `sub` must be a UUID.") from None
        if claims["role"] != _ROLE:
            raise _unauthorized(f"The token's role is not {_ROLE!r}.")
        # The key already ties a token to the project, and some issuers leave this claim out.
        if self._issuer and claims.get("iss", self._issuer) != self._issuer:
            raise _unauthorized("The token's issuer is not this project (FIRSTSTEP_JWT_ISSUER).")
        return User(user_id, token, float(claims["exp"]), claims.get("is_anonymous") is True)

    async def _key_for(self, token: str) -> tuple[str | jwt.PyJWK, str]:
        """Each algorithm has one source of keys, so a public key is never used as a secret."""
        header = jwt.get_unverified_header(token)
        algorithm = header.get("alg")
        if algorithm == "HS256":
            if not self._secret:
                raise _unauthorized("The token is signed with HS256, so set SUPABASE_JWT_SECRET.")
            return self._secret, algorithm
        if algorithm in ("ES256", "RS256") and self.keys:
            return await self.keys.find(header.get("kid")), algorithm
        raise _unauthorized("The token's signing algorithm is not accepted here.")
