"""The agent as AgentOS defines it."""

from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from cua_nb.agentos.egress import Egress, EgressError
from cua_nb.agentos.errors import AgentResolveError, SettingsError, UnsupportedAgentError
from cua_nb.agentos.settings import ENGINES, VARIABLES
from cua_nb.errors import summarise

TIMEOUT = 15.0

_REMEDIES = {
    403: " The key must belong to the agent's owner and have the agents:read permission.",
    404: f" Check the id in agent_id= or {VARIABLES['agent_id']}.",
}
_Name = Annotated[str, Field(min_length=1)]
_NullAsEmpty = BeforeValidator(lambda value: [] if value is None else value)


class Binding(BaseModel):
    """An MCP server that is bound to the agent."""

    server_id: _Name
    tool_name: _Name
    action_names: Annotated[list[str], _NullAsEmpty] = []
    persist_auth: bool | None = None
    your_server_id: str | None = None

    @property
    def lacks_credentials(self) -> bool:
        return self.persist_auth is False and not self.your_server_id


class _Mcp(BaseModel):
    servers: Annotated[list[Binding], _NullAsEmpty] = []


class Definition(BaseModel):
    """The fields that are read. AgentOS sends no prompt here."""

    id: str
    name: str | None = None
    harness: str | None = None
    orchestration: Any = None
    model: str | None = Field(None, validation_alias=AliasPath("llm", "config", "model"))
    mcp: _Mcp | None = None

    @property
    def bindings(self) -> list[Binding]:
        return self.mcp.servers if self.mcp else []


async def fetch_definition(egress: Egress) -> Definition:
    settings = egress.settings
    agent = f"The agent {settings.agent_id}"
    try:
        reply = await egress.json("GET", settings.definition_url, TIMEOUT)
    except EgressError as error:
        remedy = _REMEDIES.get(error.status or 0, "")
        raise AgentResolveError(f"{agent} could not be fetched. {error}{remedy}") from None
    if not isinstance(reply, dict) or "id" not in reply:
        raise AgentResolveError(
            f"{settings.definition_url} did not answer with an agent's definition. "
            f"Check base_url= or {VARIABLES['base_url']}."
        )
    try:
        definition = Definition.model_validate(reply)
    except ValidationError as error:
        raise UnsupportedAgentError(
            f"{agent} has a definition that cannot be used: {summarise(error)}. "
            "Correct it in AgentOS."
        ) from None
    if definition.orchestration is not None:
        raise UnsupportedAgentError(
            f"{agent} declares orchestration, and cua_nb runs no sub-agents. "
            "Use an agent without it."
        )
    if definition.harness not in (*ENGINES, None):
        raise UnsupportedAgentError(
            f"{agent} declares the harness {definition.harness!r}. "
            f"Use an agent whose harness is {' or '.join(ENGINES)}."
        )
    if definition.harness not in (settings.engine, None):
        raise SettingsError(
            f"{agent} is defined for {definition.harness}, not {settings.engine}. "
            f"Set engine= or {VARIABLES['engine']} to {definition.harness}."
        )
    return definition
