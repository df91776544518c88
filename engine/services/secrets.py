"""Secrets by name, from the environment or the system's keyring, and hiding them in messages."""

import json
import os
import re
import threading
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from urllib.parse import quote, quote_plus

from pipeloom.engine.errors import PipeloomError, explain

SECRET_PREFIX = "PIPELOOM_SECRET_"
SERVICE = "pipeloom"
# A keyring cannot list its entries, so one of them, under a name that no secret can have, lists the rest.
INDEX = "(names)"
HIDDEN = "[secret]"


class Secrets:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: dict[str, str] = {}
        self._spellings: frozenset[str] = frozenset()

    def get(self, name: str) -> str:
        with self._lock:
            if name not in self._values:
                self._values[name] = value = _look_up(name)
                self._spellings |= _spellings(value)
            return self._values[name]

    def set(self, name: str, value: str) -> None:
        if not value:
            raise PipeloomError(f'The secret "{name}" cannot be empty')
        with self._lock, _keyring(f"Set the environment variable {variable_for(name)} instead.") as keyring:
            keyring.set_password(SERVICE, name, value)
            keyring.set_password(SERVICE, INDEX, json.dumps(sorted({*_index(keyring), name})))
            self._values.pop(name, None)

    def delete(self, name: str) -> None:
        advice = f"If it is in the environment, unset {variable_for(name)}."
        with self._lock, _keyring(advice) as keyring:
            if keyring.get_password(SERVICE, name) is None:
                raise PipeloomError(f'The keyring has no secret "{name}". {advice}')
            keyring.delete_password(SERVICE, name)
            keyring.set_password(SERVICE, INDEX, json.dumps([other for other in _index(keyring) if other != name]))
            self._values.pop(name, None)

    def names(self) -> list[str]:
        """Those in the keyring, if there is one, and those in the environment."""
        stored = []
        with suppress(PipeloomError), _keyring("") as keyring:
            stored = _index(keyring)
        variables = {name for name, value in os.environ.items() if name.startswith(SECRET_PREFIX) and value}
        return sorted(
            stored + [name.removeprefix(SECRET_PREFIX).lower() for name in variables - set(map(variable_for, stored))]
        )

    def redact(self, text: str) -> str:
        """The text without any value that `get` has given, in any of the spellings that a request would give it."""
        if not self._spellings:
            return text
        return re.sub("|".join(sorted(self._spellings, key=lambda pattern: -pattern.count("(?:"))), HIDDEN, text)


def variable_for(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        raise PipeloomError(f'{name!r} cannot name a secret: use letters, digits, "_", "-" and "."')
    return SECRET_PREFIX + re.sub(r"[.-]", "_", name).upper()


def _look_up(name: str) -> str:
    variable = variable_for(name)
    if value := os.environ.get(variable):
        return value
    with _keyring(f'To give the secret "{name}", set the environment variable {variable}.') as keyring:
        if value := keyring.get_password(SERVICE, name):
            return str(value)
    raise PipeloomError(f'The secret "{name}" is not set. Run `pipeloom secret set {name}`, or set {variable}.')


@contextmanager
def _keyring(advice: str) -> Iterator[ModuleType]:
    import keyring
    from keyring.errors import NoKeyringError

    try:
        yield keyring
    except NoKeyringError:
        raise PipeloomError(f"This system has no keyring. {advice}") from None
    except PipeloomError:
        raise
    except Exception as error:  # each backend has errors of its own
        raise PipeloomError(f"The keyring cannot be used ({explain(error)}). {advice}") from error


def _index(keyring: ModuleType) -> list[str]:
    return list(json.loads(keyring.get_password(SERVICE, INDEX) or "[]"))


def _spellings(value: str) -> frozenset[str]:
    """Patterns for a value, each with one group a character, so that the longest can be tried first."""
    data = value.encode(errors="surrogateescape")
    texts = {value, value.strip(), repr(value)[1:-1], json.dumps(value)[1:-1]}
    for encode in (b64encode, urlsafe_b64encode):
        texts.add(encode(data).decode())
        # Inside a longer text, as in "user:password", the encoding depends on the offset, and its ends on the rest.
        for offset in range(3):
            core = encode(bytes(offset) + data)[(offset * 4 + 2) // 3 : (offset + len(data)) * 4 // 3]
            if len(core) >= 6:
                texts.add(core.decode())
    return frozenset("".join(map(_plain_or_quoted, text)) for text in texts if text)


def _plain_or_quoted(character: str) -> str:
    """Each library quotes its own choice of characters in a URL."""
    data = character.encode(errors="surrogateescape")
    forms = {character, quote(data, safe=""), quote_plus(data)}
    forms |= {form.lower() for form in forms if form.startswith("%")}
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"
