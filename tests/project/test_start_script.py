"""scripts/start.py sets up once and then stays out of the way. A tiny project stands in, so no registry is needed."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

PYPROJECT = """[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
WHEEL_NAME = "echo-1-py3-none-any.whl"
BACKEND = f"""import shutil
def build_editable(folder, *_, **__):
    shutil.copy("{WHEEL_NAME}", folder)
    return "{WHEEL_NAME}"
"""
WHEEL = {
    "echo.py": "import os, sys\ndef main():\n    print(sys.argv[1:], sys.stdin.read(), os.listdir())\n    return 3",
    "echo-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: echo\nVersion: 1\n",
    "echo-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "echo-1.dist-info/entry_points.txt": "[console_scripts]\npipeloom = echo:main\n",
    "echo-1.dist-info/RECORD": "",
}


def test_start_installs_once_survives_a_failed_install_and_passes_everything_through(root, tmp_path, write):
    project = write("my project/pyproject.toml", PYPROJECT).parent
    write("my project/constraints.txt", "")
    write("my project/backend.py", BACKEND)
    shutil.copytree(root / "scripts", project / "scripts")
    elsewhere = write("elsewhere/here.txt", "").parent

    def start():
        command = [sys.executable, project / "scripts" / "start.py", "run", "a b"]
        offline = {**os.environ, "PIP_NO_INDEX": "1"}
        return subprocess.run(command, cwd=elsewhere, env=offline, input="piped", capture_output=True, text=True)

    failed = start()
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "The libraries could not be installed" in failed.stderr

    with zipfile.ZipFile(project / WHEEL_NAME, "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)
    first, second = start(), start()
    write("my project/constraints.txt", "unused==1\n")
    repinned = start()
    for done in (first, second, repinned):
        assert (done.returncode, done.stdout) == (3, "['run', 'a b'] piped ['here.txt']\n")
    assert "Installing" in first.stderr
    assert second.stderr == ""
    assert "Installing" in repinned.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system packages")
@pytest.mark.parametrize(
    ("installer", "advice"),
    [("dnf", "sudo dnf install git"), ("pacman", "sudo pacman -S --needed git"), ("other", "of Debian's: git")],
)
def test_off_debian_a_missing_package_is_named_with_its_command(root, write, monkeypatch, installer, advice):
    monkeypatch.syspath_prepend(root / "scripts")
    import system_packages

    assert system_packages.missing({"dev"}) == []
    program = write(installer, "")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    assert system_packages.missing(set()) == []
    assert advice in system_packages.install(system_packages.missing({"dev"}))
