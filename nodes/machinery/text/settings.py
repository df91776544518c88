"""The setting that nodes which read text share. Light enough to import at start."""

from typing import Annotated

from pipeloom.engine import Setting

Encoding = Annotated[str, Setting("Found from the content if empty", example="windows-1252", advanced=True)]
