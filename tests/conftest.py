import os

import pytest
from hypothesis import settings

from cua_nb import Computer
from tests.support.board import Board

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test, and no kernel that a test starts, may spend money or reach a vendor.
for name in list(os.environ):
    if name.endswith("_API_KEY") or name.startswith(("ANTHROPIC_", "OPENAI_", "GEMINI_")):
        del os.environ[name]


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
async def desktop():
    """A new sandboxed desktop."""
    async with Computer() as computer:
        yield computer


@pytest.fixture
async def board(desktop):
    """An app on `desktop` that logs the input it gets."""
    return await Board.on(desktop)
