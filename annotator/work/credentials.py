"""Passwords, and the secrets that stand for them: sign-ins, tokens and invitations."""

import hashlib
import math
import secrets
import threading
import time
import unicodedata
from dataclasses import dataclass
from typing import Literal

import limits
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from db.schema import LOCAL_USER, User
from db.schema.people import Credential

Kind = Literal["sign-in", "token", "invitation"]
DAY = 24 * 3600
LIFETIMES = {"sign-in": 30 * DAY, "invitation": 7 * DAY}
SHORTEST_PASSWORD = 8
TRIES_FOR_A_NAME = limits.parse_many("5/minute; 30/hour")
TRIES_FROM_AN_ADDRESS = limits.parse_many("30/minute; 300/hour")

_OWNER = (
    select(User)
    .join(Credential)
    .where(Credential.digest == bindparam("digest"), Credential.kind == bindparam("kind"))
    .where(Credential.expires_at.is_(None) | (Credential.expires_at > bindparam("now")))
    .where(User.role.is_not(None))
)
_hasher = PasswordHasher()
# Each hash takes 64 MB, which a crowd of guesses must not multiply.
_hashing = threading.Semaphore(2)


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    role: str
    signed_in: bool = True

    @property
    def is_lead(self) -> bool:
        return self.role == "lead"


class TooManyTries(UserError):
    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        super().__init__(f"Too many tries. Wait {seconds} seconds.")


class Doorkeeper:
    """Signs people in, and slows whoever guesses."""

    def __init__(self) -> None:
        self._tries = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())

    def sign_in(self, project: Project, name: str, password: str, address: str) -> str:
        key = project.id, _folded(name)
        # Counted before the check, or guesses sent together would all get through.
        self._count(TRIES_FROM_AN_ADDRESS, address)
        self._count(TRIES_FOR_A_NAME, *key)
        with project.db.read() as session:
            user = named(session, name)
        if not _matches(user.password_hash if user else None, password):
            raise UserError("The name or the password is wrong.")
        assert user is not None
        for limit in TRIES_FOR_A_NAME:
            self._tries.clear(limit, *key)
        with project.db.write() as session:
            if session.get_one(User, user.id).password_hash != user.password_hash:
                raise UserError("The name or the password is wrong.")
            return issue(session, user.id, "sign-in")

    def _count(self, allowances: list[limits.RateLimitItem], *key: str) -> None:
        for limit in allowances:
            if not self._tries.hit(limit, *key):
                free_at = self._tries.get_window_stats(limit, *key).reset_time
                raise TooManyTries(max(1, math.ceil(free_at - time.time())))


def has_accounts(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role.is_not(None)).limit(1)) is not None


def named(session: Session, name: str) -> User | None:
    """Whatever the case. An account comes before a file's author of the same name."""
    users = session.scalars(select(User).order_by(User.role.is_(None), User.name != name))
    return next((user for user in users if _folded(user.name) == _folded(name)), None)


def identify(project: Project, secret: str, kind: Kind) -> Person | None:
    """The secret's owner or, in a project without accounts, its one user."""
    with project.db.read() as session:
        if user := _owner(session, secret, kind):
            assert user.role is not None
            return Person(user.id, user.name, user.role)
        if has_accounts(session):
            return None
    return Person(LOCAL_USER, "local", "lead", signed_in=False)


def issue(session: Session, user_id: int, kind: Kind) -> str:
    now, secret = time.time(), secrets.token_urlsafe(32)
    session.execute(delete(Credential).where(Credential.expires_at < now))
    expiry = now + LIFETIMES[kind] if kind in LIFETIMES else None
    session.add(Credential(user_id=user_id, kind=kind, digest=_digest(secret), expires_at=expiry))
    return secret


def revoke(session: Session, user_id: int, *kinds: Kind) -> None:
    theirs = Credential.user_id == user_id
    session.execute(delete(Credential).where(theirs, Credential.kind.in_(kinds)))


def sign_out(project: Project, secret: str) -> None:
    with project.db.write() as session:
        session.execute(delete(Credential).where(Credential.digest == _digest(secret)))


def invited_name(project: Project, invitation: str) -> str:
    with project.db.read() as session:
        return _invited(session, invitation).name


def accept(project: Project, invitation: str, password: str) -> str:
    """Set the invited person's password, and sign them in."""
    invited_name(project, invitation)
    password_hash = hash_password(password)
    with project.db.write() as session:
        user = _invited(session, invitation)
        replace_password(session, user, password_hash)
        return issue(session, user.id, "sign-in")


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    with _hashing:
        return _hasher.hash(_typed(password))


def replace_password(session: Session, user: User, password_hash: str) -> None:
    user.password_hash = password_hash
    revoke(session, user.id, "sign-in", "invitation")


def _matches(password_hash: str | None, password: str) -> bool:
    with _hashing:
        if password_hash is None:
            # As slow as a real check, so that the delay does not tell who has an account.
            _hasher.hash(_typed(password))
            return False
        try:
            return _hasher.verify(password_hash, _typed(password))
        except VerificationError:
            return False


def _invited(session: Session, invitation: str) -> User:
    if user := _owner(session, invitation, "invitation"):
        return user
    raise UserError("This invitation has been used or has expired. Ask the lead for a new one.")


def _owner(session: Session, secret: str, kind: Kind) -> User | None:
    if not secret:
        return None
    return session.scalar(_OWNER, {"digest": _digest(secret), "kind": kind, "now": time.time()})


def _digest(secret: str) -> str:
    # Secrets are random and long, so a quick hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _typed(password: str) -> bytes:
    # Keyboards differ in how they spell accents, and Chinese ones type full-width letters.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()
