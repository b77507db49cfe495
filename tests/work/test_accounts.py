import pytest
from click.testing import CliRunner
from sqlalchemy import update

from annotator.cli import commands
from annotator.errors import UserError
from annotator.project import Project
from annotator.work import accounts, credentials
from annotator.work.credentials import Doorkeeper, TooManyTries, identify
from db.schema import LOCAL_USER
from db.schema.people import Credential
from tests.teams import PASSWORD, hire


def user(*arguments, typed=None):
    return CliRunner().invoke(commands, ["user", *map(str, arguments)], input=typed)


def test_the_first_lead_keeps_the_work_done_so_far(project):
    assert identify(project, "", "sign-in").id == LOCAL_USER
    assert "no lead yet" in user("add", project.folder, "Ana", "--invite").output
    assert identify(project, "", "sign-in") is None
    user(
        "add", project.folder, "李雷", "--role", "lead", "--password-stdin", typed=f"{PASSWORD}\r\n"
    )
    secret = Doorkeeper().sign_in(project, " 李雷", PASSWORD, "here")
    with Project(project.folder) as restarted:
        assert identify(restarted, secret, "sign-in") == credentials.Person(1, "李雷", "lead")
    stored = b"".join(path.read_bytes() for path in project.folder.glob("project.*"))
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored and secret.encode() not in stored


def test_an_invitation_works_once_and_ends_other_sign_ins(project):
    invitation = accounts.invite(project, "Lea", "lead")
    assert identify(project, invitation, "sign-in") is None
    with pytest.raises(UserError, match="at least 8"):
        credentials.accept(project, invitation, "short")
    first = credentials.accept(project, invitation, PASSWORD)
    with pytest.raises(UserError, match="has been used"):
        credentials.accept(project, invitation, PASSWORD)
    second = credentials.accept(project, accounts.invite_again(project, "lea"), PASSWORD)
    assert identify(project, first, "sign-in") is None and identify(project, second, "sign-in")
    with project.db.write() as session:
        session.execute(update(Credential).values(expires_at=1))
    assert identify(project, second, "sign-in") is None


@pytest.mark.parametrize("ending", [("token", "--revoke"), ("remove",)])
def test_a_token_can_be_ended(project, ending):
    hire(project)
    token = user("token", project.folder, "Ana").output.strip()
    assert identify(project, token, "token").name == "Ana"
    user(*ending, project.folder, "Ana")
    assert identify(project, token, "token") is None


def test_guessing_is_slowed_even_from_many_addresses(project):
    accounts.add(project, "Lea", "lead", PASSWORD)
    door = Doorkeeper()
    for number, name in enumerate(["Lea", "LEA", "lea", "Ｌea", "Lea "]):
        with pytest.raises(UserError, match="is wrong"):
            door.sign_in(project, name, "a guess", f"address {number}")
    with pytest.raises(TooManyTries):
        door.sign_in(project, "Lea", PASSWORD, "another")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: accounts.invite(p, "ANA", "lead"), "already an account called Ana"),
        (lambda p: accounts.invite(p, " ", "lead"), "A name needs"),
        (lambda p: accounts.remove(p, "Lea"), "only lead"),
        (lambda p: accounts.set_role(p, "Lea", "annotator"), "only lead"),
        (lambda p: accounts.new_token(p, "Nobody"), "no account called"),
    ],
)
def test_a_bad_change_is_refused(project, change, cause):
    hire(project)
    with pytest.raises(UserError, match=cause):
        change(project)
