import pytest

from cua_nb.agentos import gateway, spans
from tests.agentos.proxy import Proxy


@pytest.fixture
def proxy(monkeypatch):
    """AgentOS, with the environment pointing at it."""
    monkeypatch.setattr(gateway, "TIMEOUT", 60)  # A loaded machine is no policy's verdict.
    monkeypatch.setattr(spans, "TIMEOUT", 60)
    with Proxy() as proxy:
        for name, value in proxy.environment().items():
            monkeypatch.setenv(name, value)
        yield proxy
