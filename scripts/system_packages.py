"""Finds the system packages that are missing, and installs them on Debian and Ubuntu."""

import ctypes
import glob
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

Package = dict[str, str]
"""A row of system_packages.toml."""

INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get update && sudo apt-get install --no-install-recommends",
    "dnf": "sudo dnf install",
    "pacman": "sudo pacman -S --needed",
}

# Debian starts a server as it installs it, unless policy-rc.d forbids that, and enables it at boot. The tests start
# their own. The first argument names the services, and the others the packages.
APT_SCRIPT = """
services=$1
shift
policy=/usr/sbin/policy-rc.d
finish() {
    for service in $services; do
        rm -f /etc/systemd/system/sockets.target.wants/$service.socket
        [ -e /etc/init.d/$service ] && update-rc.d $service disable && echo "$service will not start at boot."
    done
    [ -z "$ours" ] || rm -f $policy
}
ours=
trap finish EXIT
trap 'exit 1' HUP INT TERM
if [ ! -e $policy ]; then
    ours=yes
    printf '#!/bin/sh\\nexit 101\\n' > $policy
    chmod +x $policy
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=120 --no-install-recommends "$@"
"""


def missing(extras: set[str]) -> list[Package]:
    """On Windows and macOS, Qt's wheels bring all that they need."""
    if not extras or sys.platform != "linux":
        return []
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [package for extra in sorted(extras) for package in table[extra] if not _is_present(package)]


def install(packages: list[Package]) -> str:
    """Install the packages where that is possible; otherwise give the advice to print."""
    if not packages:
        return ""
    tool = next((tool for tool in INSTALL_COMMANDS if shutil.which(tool)), "")
    names = list(dict.fromkeys(package.get(tool, package["apt-get"]) for package in packages))
    if not tool:
        return f"System packages are missing. Install this system's equivalents of Debian's: {' '.join(names)}"
    services = [package["service"] for package in packages if "service" in package]
    if tool == "apt-get" and _apt_install(names, services):
        return ""
    return f"System packages are missing. Install them with:\n    {INSTALL_COMMANDS[tool]} {' '.join(names)}"


def _is_present(package: Package) -> bool:
    if "program" in package:
        return bool(shutil.which(package["program"]) or shutil.which(package["program"], path="/usr/sbin"))
    if "files" in package:
        return any(glob.iglob(package["files"], recursive=True))
    try:
        ctypes.CDLL(package["library"])
    except OSError:
        return False
    return True


def _apt_install(names: list[str], services: list[str]) -> bool:
    command = ["sh", "-c", APT_SCRIPT, "sh", " ".join(services), *names]
    if sys.platform != "win32" and os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        command = ["sudo", *([] if sys.stderr.isatty() else ["--non-interactive"]), *command]
    print(f"Installing system packages: {' '.join(names)}", file=sys.stderr, flush=True)
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0
