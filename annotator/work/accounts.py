"""Who may work on a project, and in which role. Without accounts, whoever opens it leads it."""

import time
import unicodedata
from typing import Any, Literal

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.work import credentials
from db.schema import LOCAL_USER, Lease, User
from db.schema.people import Credential

Role = Literal["lead", "annotator"]
LONGEST_NAME = 60


def require_accounts(project: Project) -> None:
    with project.db.read() as session:
        if not credentials.has_accounts(session):
            raise UserError(
                f"{project.name} has no accounts, so on a shared address anyone could read and "
                f'change it. Add one first: spanloop user add "{project.folder}" NAME --role lead'
            )


def add(project: Project, name: str, role: Role, password: str) -> int:
    password_hash = credentials.hash_password(password)
    with project.db.write() as session:
        user = _new_account(session, name, role)
        user.password_hash = password_hash
    return user.id


def invite(project: Project, name: str, role: Role) -> str:
    """A new account, and the secret with which its owner chooses a password."""
    with project.db.write() as session:
        return credentials.issue(session, _new_account(session, name, role).id, "invitation")


def invite_again(project: Project, name: str) -> str:
    """For a forgotten password. The old one works until the invitation is accepted."""
    with project.db.write() as session:
        user = _account(session, name)
        credentials.revoke(session, user.id, "invitation")
        return credentials.issue(session, user.id, "invitation")


def set_password(project: Project, name: str, password: str) -> None:
    password_hash = credentials.hash_password(password)
    with project.db.write() as session:
        credentials.replace_password(session, _account(session, name), password_hash)


def new_token(project: Project, name: str) -> str:
    with project.db.write() as session:
        return credentials.issue(session, _account(session, name).id, "token")


def revoke(project: Project, name: str, kind: credentials.Kind) -> None:
    with project.db.write() as session:
        credentials.revoke(session, _account(session, name).id, kind)


def set_role(project: Project, name: str, role: Role) -> None:
    with project.db.write() as session:
        user = _account(session, name)
        if role != "lead":
            _keep_a_lead(session, user)
        user.role = role


def remove(project: Project, name: str) -> None:
    """Their answers stay, under their name, and are theirs again if they are added again."""
    with project.db.write() as session:
        user = _account(session, name)
        _keep_a_lead(session, user)
        user.role = user.password_hash = None
        for table in (Credential, Lease):
            session.execute(delete(table).where(table.user_id == user.id))


def listing(project: Project) -> list[dict[str, Any]]:
    valid = Credential.expires_at.is_(None) | (Credential.expires_at > time.time())
    keys = Credential.user_id, Credential.kind
    with project.db.read() as session:
        counted = session.execute(select(*keys, func.count()).where(valid).group_by(*keys))
        counts = {(user_id, kind): count for user_id, kind, count in counted}
        return [
            {
                "id": user.id,
                "name": user.name,
                "role": user.role,
                "joined": user.password_hash is not None,
                "invited": (user.id, "invitation") in counts,
                "sign_ins": counts.get((user.id, "sign-in"), 0),
                "tokens": counts.get((user.id, "token"), 0),
            }
            for user in session.scalars(select(User).where(User.role.is_not(None)))
        ]


def _account(session: Session, name: str) -> User:
    user = credentials.named(session, name)
    if user is None or user.role is None:
        raise UserError(f"This project has no account called {name}.")
    return user


def _new_account(session: Session, name: str, role: Role) -> User:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"A name needs 1 to {LONGEST_NAME} printable characters.")
    user = credentials.named(session, name)
    if user and user.role:
        raise UserError(f"There is already an account called {user.name}.")
    local = session.get_one(User, LOCAL_USER)
    if role == "lead" and not _leads(session):
        if user and user is not local:
            user.name += " (in a file)"
            session.flush()
        user = local
    elif user is local and not _leads(session):
        raise UserError(f"The name {name} is kept for the work done so far. Choose another.")
    user = user or User()
    user.name, user.role = name, role
    session.add(user)
    session.flush()
    return user


def _leads(session: Session) -> list[User]:
    return list(session.scalars(select(User).where(User.role == "lead")))


def _keep_a_lead(session: Session, leaving: User) -> None:
    others = [lead for lead in _leads(session) if lead is not leaving and lead.password_hash]
    if leaving.role == "lead" and not others:
        raise UserError(f"{leaving.name} is the only lead. Make someone else a lead first.")
