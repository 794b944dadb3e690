"""Runs pydantic-ai agents under a Closure Budget. It needs the extra `pydantic-ai`."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from pydantic_ai import AgentRunResult, RunContext, ToolDefinition
from pydantic_ai.capabilities import (
    AbstractCapability,
    ValidatedToolArgs,
    WrapModelRequestHandler,
    WrapRunHandler,
    WrapToolExecuteHandler,
)
from pydantic_ai.exceptions import ModelAPIError, SkipModelRequest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from aura.adapters import _pydantic_ai_requests as requests
from aura.closure import Cycle, Grant, Loop, Session, Turn

__all__ = ["ClosureBudget"]

_USUAL_MAX_TOKENS = 4096
_LEAST_REPLY_TOKENS = 512  # with less room, a reply is likely to be cut off in the middle of a tool call
_LEAST_ANSWER_TOKENS = 64
_NOTE_CHARS = 200
_NOT_RUN = "Not run: the budget for this task is spent."


@dataclass
class ClosureBudget(AbstractCapability[Any]):
    """Makes a run a turn of `session`, or a child of the turn that it runs in. Each model request is a cycle.

    At a limit the model is asked once more, without tools, for its final answer. Give it to sub-agents too.
    """

    session: Session
    _: KW_ONLY
    deep: bool = False

    def __post_init__(self) -> None:
        self._turn: Turn
        self._loop: Loop
        self._cycle: Cycle | None = None  # None when the request is for the final answer
        self._grant: Grant | None = None
        self._has_answered = False
        self._text_will_do = False  # whether the plain summary may stand in for this request's reply

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec cannot hold a session."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        async with self.session.turn() as self._turn:
            self._loop = self._turn.loop(deep=self.deep)
            return await handler()

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        self._cycle = await anext(self._loop, None)
        self._text_will_do = False
        try:
            return await handler(request_context)
        except ModelAPIError:
            if not self._text_will_do:
                raise
            return self._plain_answer()
        finally:
            self._settle()

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._settle()  # an attempt that failed
        most = (request_context.model_settings or {}).get("max_tokens") or _USUAL_MAX_TOKENS
        if self._cycle:
            request = requests.nudged(request_context) if self._cycle.nudge else request_context
            prompt = requests.tokens_in(request)
            self._grant = self._cycle.reserve(prompt + most, at_least=prompt + min(most, _LEAST_REPLY_TOKENS))
            if self._grant:
                return requests.capped(request, self._grant.tokens - prompt)
            self._cycle = None
        return self._closing_request(request_context, most)

    def _closing_request(self, request_context: ModelRequestContext, most: int) -> ModelRequestContext:
        self._text_will_do = request_context.model_request_parameters.output_mode == "text"
        # A validator that rejects the final answer must not begin a loop of its own.
        if self._text_will_do and (self._has_answered or self._loop.result.reason == "stop"):
            raise SkipModelRequest(self._plain_answer())
        self._grant = self._turn.reserve(requests.tokens_in(requests.closing(request_context)) + most, summary=True)
        request = requests.closing(request_context, self._grant.tokens - min(most, self._grant.tokens // 3))
        room = self._grant.tokens - requests.tokens_in(request)
        if room >= min(most, _LEAST_ANSWER_TOKENS):
            return requests.capped(request, min(most, room))
        if self._text_will_do:
            raise SkipModelRequest(self._plain_answer())
        return request  # only the model can give a structured answer, and an answer comes before the limit

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._settle(response.usage.input_tokens, response.usage.output_tokens)
        if self._cycle:
            return response
        self._has_answered = True
        # A model may go on calling tools that it no longer has.
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        parts = [part for part in response.parts if not isinstance(part, ToolCallPart) or part.tool_name in outputs]
        is_answer = any(isinstance(part, TextPart | ToolCallPart) and part.has_content() for part in parts)
        return replace(response, parts=parts if is_answer else self._plain_answer().parts)

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        if not (grant := self._turn.reserve(0, tool_calls=1)):
            return _NOT_RUN
        grant.settle(tool_calls=1)
        result = await handler(args)
        self._turn.note(f"{call.tool_name}: {result}"[:_NOTE_CHARS])
        return result

    def _plain_answer(self) -> ModelResponse:
        return ModelResponse(parts=[TextPart(self._loop.result.summary)])

    def _settle(self, tokens_in: int = 0, tokens_out: int = 0) -> None:
        grant, self._grant = self._grant, None
        if grant is not None:
            grant.settle(tokens_in=tokens_in, tokens_out=tokens_out)
