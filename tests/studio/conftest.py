"""A studio window, and a user who works it by mouse and keyboard."""

import json

import pytest

from pipeloom.studio.app import open_window
from pipeloom.studio.look.theme import theme
from tests.studio.user import User


@pytest.fixture(scope="session")
def dressed(qapp):
    theme.follow_system()


@pytest.fixture
def studio(qtbot, dressed, write):
    """Opens the studio on a flow (a path, or nodes and wires) or as on a first start, and gives its user."""
    windows = []

    def studio(nodes=None, wires=(), **more):
        path = nodes
        if isinstance(nodes, dict):
            path = write("test.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes, "wires": wires, **more}))
        windows.append(window := open_window(path))
        window.resize(1360, 860)
        user = User(qtbot, window)
        user.come_back()
        return user

    yield studio
    for window in windows:
        for workspace in window.tabs.workspaces:
            workspace.results.run.close()
            workspace.document.history.setClean()
        window.close()
        window.deleteLater()
