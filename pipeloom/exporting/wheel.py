"""Packs the installed Pipeloom as a wheel, for exports that install it: no package index has it."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pipeloom
from pipeloom import engine, nodes, resources

APART = {"engine", "nodes", "resources", "studio"}


def own_wheel() -> tuple[str, bytes]:
    """Its name and content, the same each time. The studio is left out."""
    installed = distribution("pipeloom")
    files = {}
    for package in (pipeloom, engine, nodes, resources):
        folder = Path(package.__path__[0])
        for file in sorted(folder.rglob("*.*")):
            parts = file.relative_to(folder).parts
            if file.is_file() and "__pycache__" not in parts and not (package is pipeloom and parts[0] in APART):
                files["/".join((*package.__name__.split("."), *parts))] = file.read_bytes()
    about = f"pipeloom-{installed.version}.dist-info"
    files[f"{about}/METADATA"] = (installed.read_text("METADATA") or installed.read_text("PKG-INFO") or "").encode()
    files[f"{about}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: pipeloom\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(body)},{len(body)}\n" for name, body in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    with ZipFile(packed := BytesIO(), "w") as wheel:
        for name, body in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, body, ZIP_DEFLATED)
    return f"pipeloom-{installed.version}-py3-none-any.whl", packed.getvalue()


def _digest(body: bytes) -> str:
    return urlsafe_b64encode(sha256(body).digest()).decode().rstrip("=")
