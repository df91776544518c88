"""`pipeloom secret`."""

import sys

import click

from pipeloom.engine.services.secrets import Secrets


@click.group("secret")
def command() -> None:
    """Keep passwords and tokens in the system's keyring. A template reads one as {{ secrets.NAME }}."""


@command.command("set")
@click.argument("name")
def set_(name: str) -> None:
    """Store a secret, typed at a prompt or piped in."""
    piped = not sys.stdin.isatty()
    value = sys.stdin.read().rstrip("\r\n") if piped else click.prompt(f"Value of {name}", hide_input=True, err=True)
    if not value:
        raise click.UsageError("the value is empty")
    Secrets().set(name, value)


@command.command("list")
def list_() -> None:
    """List the names of the secrets, never their values."""
    for name in Secrets().names():
        click.echo(name)


@command.command()
@click.argument("name")
def delete(name: str) -> None:
    """Remove a secret from the keyring."""
    Secrets().delete(name)
