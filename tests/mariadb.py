"""A real MariaDB in a scratch folder, reached by a socket there. Import both fixtures into a test module."""

import getpass
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pymysql
import pytest

PASSWORD = "p@ss/w:rd#1%"
NUMBERS = itertools.count()


@dataclass
class Server:
    socket: Path
    name: str = ""

    def url(self, password="{{ secrets.DB }}"):
        return {"template": f"mariadb://loader:{password}@localhost/{self.name}?unix_socket={self.socket}"}

    def sql(self, statement, *values):
        connection = pymysql.connect(unix_socket=str(self.socket), user="root", database=self.name, autocommit=True)
        with connection, connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return list(cursor.fetchall())


@pytest.fixture(scope="session")
def mariadb_server():
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    daemon, install = (shutil.which(name, path=path) for name in ("mariadbd", "mariadb-install-db"))
    if not (daemon and install):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("mariadb-server is not installed")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders can be too long for a socket
        server = Server(Path(folder, "socket"))
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        options += ["--innodb-log-file-size=8M", f"--tmpdir={folder}"]
        # Without --force it looks up the machine's name, and fails where there is no /etc/hosts.
        setup = [install, *options, "--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
        subprocess.run(setup, check=True, capture_output=True)
        log = Path(folder, "log")
        options += ["--skip-networking", f"--socket={server.socket}", f"--log-error={log}", "--sql-mode="]
        process = subprocess.Popen([daemon, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while not _answers(server):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            server.sql("GRANT ALL ON *.* TO loader@localhost IDENTIFIED BY %s", PASSWORD)
            yield server
        finally:
            process.kill()
            process.wait()


def _answers(server):
    try:
        return server.sql("SELECT 1")
    except pymysql.OperationalError:
        return False


@pytest.fixture
def mariadb(mariadb_server, monkeypatch):
    """An empty database, whose password is the secret DB."""
    name = f"test_{next(NUMBERS)}"
    mariadb_server.sql(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
    monkeypatch.setenv("PIPELOOM_SECRET_DB", PASSWORD)
    return Server(mariadb_server.socket, name)
