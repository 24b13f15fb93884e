"""`query` and `ClaudeSDKClient`, with the SDK's signatures and messages."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, cast

import claude_agent_sdk as sdk

from cua_nb.agent.run import Run
from cua_nb.agentos.claude.watch import Prompt, Watch


async def query(
    *,
    prompt: Prompt,
    options: sdk.ClaudeAgentOptions | None = None,
    transport: sdk.Transport | None = None,
    **governance: Any,
) -> AsyncIterator[sdk.Message]:
    """`claude_agent_sdk.query`, with the prompt and every tool call checked and recorded.

    Args:
        **governance: ``callbacks``, ``step``, ``breakpoint``, ``max_steps``, ``trajectory_dir``,
            ``capture_content``, ``redact``, and ``guardrails_url``, ``telemetry_url`` and
            ``api_key`` in place of their variables.

    Raises:
        StopRun: The prompt is blocked, and was not sent.
    """
    async with contextlib.aclosing(Watch(**governance)) as watch:
        options = watch.govern(options)
        stream = sdk.query(prompt=await watch.screen(prompt), options=options, transport=transport)
        async with contextlib.aclosing(cast(AsyncGenerator[sdk.Message, None], stream)):
            async for message in stream:
                await watch.hear(message)
                yield message
        watch.raise_refusal()


class ClaudeSDKClient(sdk.ClaudeSDKClient):
    """The SDK's client, governed as `query` is and with the same further arguments."""

    def __init__(
        self,
        options: sdk.ClaudeAgentOptions | None = None,
        transport: sdk.Transport | None = None,
        **governance: Any,
    ) -> None:
        self._watch = Watch(**governance)
        self._heard: sdk.Message | None = None
        super().__init__(options, transport)

    @property
    def runs(self) -> list[Run]:
        """A run for each turn so far."""
        return list(self._watch.runs)

    async def connect(self, prompt: Prompt | None = None) -> None:
        own, self.options = self.options, self._watch.govern(self.options)
        try:
            await super().connect(None if prompt is None else await self._watch.screen(prompt))
        except BaseException:
            await self._watch.aclose()
            raise
        finally:
            self.options = own

    async def query(self, prompt: Prompt, session_id: str = "default") -> None:
        await super().query(await self._watch.screen(prompt), session_id)
        self._watch.raise_refusal()

    def receive_messages(self) -> AsyncIterator[sdk.Message]:
        return self._heard_from(super().receive_messages())

    def receive_response(self) -> AsyncIterator[sdk.Message]:
        return self._heard_from(super().receive_response())

    async def disconnect(self) -> None:
        try:
            await self._watch.aclose()
        finally:
            await super().disconnect()
        self._watch.raise_refusal()

    async def _heard_from(self, messages: AsyncIterator[sdk.Message]) -> AsyncIterator[sdk.Message]:
        """The SDK's `receive_response` only sometimes goes through `receive_messages`."""
        async for message in messages:
            if message is not self._heard:
                self._heard = message
                await self._watch.hear(message)
            yield message
