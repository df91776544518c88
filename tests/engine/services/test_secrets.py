"""Secrets from the environment and from a real keyring, and keeping them out of messages."""

import json
import random
from base64 import b64encode
from urllib.parse import quote, quote_plus

import keyring
import pytest
from keyring.backends import fail
from keyrings.alt.file import PlaintextKeyring

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.secrets import Secrets


@pytest.fixture(autouse=True)
def file_keyring(tmp_path, monkeypatch):
    backend = PlaintextKeyring()
    backend.file_path = str(tmp_path / "keyring.cfg")
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)


def test_a_secret_is_set_listed_and_deleted():
    Secrets().set("api-key", "one"), Secrets().set("mail", "two")
    assert (Secrets().get("api-key"), Secrets().names()) == ("one", ["api-key", "mail"])
    Secrets().delete("api-key")
    assert Secrets().names() == ["mail"]
    with pytest.raises(PipeloomError, match="`pipeloom secret set api-key`, or set PIPELOOM_SECRET_API_KEY"):
        Secrets().get("api-key")
    with pytest.raises(PipeloomError, match="has no secret"):
        Secrets().delete("api-key")


def test_the_environment_comes_first(monkeypatch):
    Secrets().set("api-key", "stored")
    monkeypatch.setenv("PIPELOOM_SECRET_API_KEY", "given")
    assert (Secrets().get("api-key"), Secrets().names()) == ("given", ["api-key"])


def test_without_a_keyring_the_environment_is_offered(monkeypatch):
    keyring.set_keyring(fail.Keyring())
    monkeypatch.setenv("PIPELOOM_SECRET_MAIL", "given")
    assert Secrets().names() == ["mail"]
    for act in (lambda: Secrets().set("token", "x"), lambda: Secrets().get("token")):
        with pytest.raises(PipeloomError, match=r"no keyring.*PIPELOOM_SECRET_TOKEN"):
            act()


def test_a_name_that_no_variable_could_have_is_refused():
    with pytest.raises(PipeloomError, match="cannot name a secret"):
        Secrets().set("my key", "x")


def test_any_value_is_hidden_in_every_spelling(monkeypatch):
    chance = random.Random(2)
    for _ in range(50):
        value = "k" + "".join(chance.choices('aZ9 +/=&%"\\é€(.', k=chance.randint(9, 30))) + "z"
        monkeypatch.setenv("PIPELOOM_SECRET_LONG", value)
        monkeypatch.setenv("PIPELOOM_SECRET_SHORT", value[:6])
        secrets = Secrets()
        secrets.get("short"), secrets.get("long")
        quoted = (quote(value), quote_plus(value), quote(value, safe="+=&("))
        for spelling in (value, *quoted, json.dumps(value)[1:-1], b64encode(value.encode()).decode()):
            assert secrets.redact(f"<{spelling}>") == "<[secret]>"
        for user in ("a", "ab", "abc"):
            rest = secrets.redact(b64encode(f"{user}:{value}".encode()).decode())
            assert len(rest.replace("[secret]", "")) <= 9
