"""Settings, the definition and the key."""

import pytest

from cua_nb.agentos import AgentResolveError, ComputerAgent, SettingsError, UnsupportedAgentError
from cua_nb.agentos.egress import Egress
from cua_nb.agentos.settings import REQUIRED, VARIABLES, Settings
from cua_nb.errors import UsageError
from tests.agentos.loopback import Answer, refusal
from tests.agentos.proxy import AGENT_ID


def test_all_that_is_missing_is_told_at_once(proxy, monkeypatch):
    for name in REQUIRED:
        monkeypatch.setenv(VARIABLES[name], " ")
    with pytest.raises(SettingsError) as caught:
        ComputerAgent(engine="gitagent")

    named = [name for name in VARIABLES if f" {name}= or {VARIABLES[name]} " in str(caught.value)]
    assert named == [name for name in REQUIRED if name != "engine"]
    assert isinstance(caught.value, RuntimeError)
    assert proxy.seen == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("agent_id", "../admin"),
        ("engine", "deepagents"),
        ("api_key", "sbt_one\r\nx-admin: 1"),
        ("llm_url", "ftp://egress/llm"),
        ("llm_url", "http://me:hunter2@egress/llm"),
        ("mcp_url", "http://egress/mcp?x=1"),
        ("base_url", "http://egress/elsewhere"),
        ("gap_dir", "no/such/folder"),
    ],
)
def test_a_malformed_setting_is_named_and_not_repeated(proxy, name, value):
    with pytest.raises(SettingsError, match=f"{name}= or") as caught:
        ComputerAgent(**{name: value})
    assert value not in str(caught.value)


@pytest.mark.parametrize(
    ("base", "root"),
    [("/x/v1//", "/x/v1"), ("/x/agentos/api/", "/x/agentos/api/v1"), ("", "/agentos/api/v1")],
)
def test_an_argument_wins_and_gives_the_root(proxy, base, root):
    agent = ComputerAgent(base_url=f"http://egress{base}", api_key="sbt_argument")
    assert agent.settings.definition_url == f"http://egress{root}/agents/{AGENT_ID}"
    assert agent.settings.key == "sbt_argument"
    assert "sbt_" not in repr(agent) + repr(agent.settings)


def test_the_model_is_not_the_callers_to_choose(proxy):
    with pytest.raises(UsageError, match="AgentOS decides the model"):
        ComputerAgent(model="openai/gpt-6.1-sol")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"orchestration": {}}, "orchestration"),
        ({"harness": "deepagents"}, "harness 'deepagents'"),
        ({"mcp": []}, "mcp"),
        ({"mcp": {"servers": {}}}, "mcp.servers"),
        ({"mcp": {"servers": [{"server_id": "s"}]}}, "tool_name"),
    ],
)
async def test_what_we_lack_is_refused_by_name(proxy, change, words):
    proxy.definition |= change
    with pytest.raises(UnsupportedAgentError, match=words):
        await ComputerAgent().chat("Hello")
    assert len(proxy.seen) == 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refusal(401, "BAD_KEY"), "Check the key"),
        (refusal(403, "NOT_OWNER"), "NOT_OWNER.*agents:read"),
        (refusal(404, "NOT_FOUND"), "Check the id"),
        (Answer(b"<html>"), "not answer with JSON"),
        (Answer({"data": {}}), "Check base_url"),
        (Answer({"id": AGENT_ID, "llm": None}), "has no model"),
        (Answer({"id": AGENT_ID, "harness": "gitagent"}), "Set engine="),
    ],
)
async def test_a_definition_that_cannot_be_had_says_why(proxy, answer, words):
    proxy.broken["api"] = answer
    with pytest.raises(AgentResolveError, match=words):
        await ComputerAgent().chat("Hello")


async def test_which_offered_keys_are_adopted(proxy, monkeypatch):
    egress, first = Egress(Settings.load({})), proxy.keys[0]

    def offer(used, key, expires):
        egress.rotate(used, {"x-cas-token": key, "x-cas-token-expires-at": expires})
        return egress.key

    assert offer(first, "other_key", "2100-01-01T00:00:00Z") == first
    assert offer(first, "sbt_two", "soon") == first
    assert offer(first, "sbt_two", "2100-01-01T00:00:00Z") == "sbt_two"
    assert offer(first, "sbt_late_reply", "2200-01-01T00:00:00Z") == "sbt_two"
    assert offer("sbt_two", "sbt_no_later", "2100-01-01T02:00:00+02:00") == "sbt_two"
    assert offer("sbt_two", "sbt_three", "2100-01-02T00:00:00") == "sbt_three"
    monkeypatch.setenv(VARIABLES["api_key"], "sbt_set_anew")
    assert egress.key == "sbt_set_anew"
    await egress.aclose()
