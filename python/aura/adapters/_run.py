"""One agent's run under a Closure Budget, whatever its framework.

An adapter calls `begin_step` for each model request, sends what `plan` says, and then calls `settle` or `recovers`.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, Protocol

import msgspec

from aura._api.blame import describe
from aura._api.errors import InputError
from aura._engine.closure.scopes import entered
from aura.adapters import _prompts as prompts
from aura.closure import Cycle, Grant, Outcome, Scope, Turn

OnCut = Callable[[Outcome], object]

_log = logging.getLogger("aura")

_AMPLE_TOKENS = 32_768  # with this much room, a reply needs no cap
_USUAL_REPLY_TOKENS = 4096
_MOST_HELD_TOKENS = 16_384  # a higher cap is a ceiling that replies seldom near, and holding it would starve sub-agents
_LEAST_REPLY_TOKENS = 512  # with less room, a reply is likely to be cut off in the middle of a tool call
_LEAST_ANSWER_TOKENS = 64
_MODEL_CEILINGS = (16_384, 8192, 4096)  # providers refuse a cap above a model's own, and these are the usual ones
_NOTE_CHARS = 200
# The causes that only an adapter sees.
_SENTENCES = {
    "turn_tokens": "Stopped, because too few LLM tokens are left.",
    "framework_limit": "Stopped at the agent's own limit on steps.",
    "turn_ended": "Stopped, because the turn that began this work has ended.",
    "retries": "Stopped, because the agent ran out of retries.",
}


class Request(Protocol):
    """A framework's model request, as the budget sees it."""

    tokens_in: int
    max_tokens: int | None  # the agent's own cap
    thinking_budget: int
    takes_text: bool  # false if only the model can give the output, as with a structured one

    def record(self) -> prompts.Record: ...


class Plan(NamedTuple):
    """How to send a request. With `closing`, it has no tools, and that text stands in for the history."""

    max_tokens: int | None = None  # None leaves the agent's own setting
    nudge: str | None = None
    closing: str | None = None


class Run:
    """Its requests come one after another. Its tools may run on any thread."""

    def __init__(self, turn: Turn, *, deep: bool, on_cut: OnCut | None) -> None:
        self.turn = turn
        self.sizes = prompts.Sizes()
        self._loop = turn.loop(deep=deep)
        self._on_cut = on_cut
        self._cycle: Cycle | None = None
        self._cause: str | None = None  # set once the run is closing
        self._grant: Grant | None = None
        self._tokens_in = 0
        self._unseen_tokens = 0  # by how much the provider's count has passed the estimate
        self._cap: int | None = None
        self._ceiling: int | None = None
        self._largest_reply = 0
        self._results: deque[tuple[str, object]] = deque()
        self.takes_text = True
        self._has_closed = False  # whether a last request was answered, or failed

    @property
    def is_closing(self) -> bool:
        return self._cause is not None

    @property
    def summary(self) -> str:
        """The answer when the model gives none."""
        return self._outcome().summary

    def begin_step(self) -> None:
        if not self.is_closing:
            self._take(next(self._loop, None))

    async def begin_step_async(self) -> None:
        if not self.is_closing:
            self._take(await anext(self._loop, None))

    def close(self, cause: str) -> None:
        """Makes the next request the last, and tells the host."""
        if self.is_closing:
            return
        self._cause, self._cycle, self._ceiling = cause, None, None
        outcome = self._outcome()
        # A spent allowance cuts every later run too, so it must not go unseen.
        level = logging.WARNING if outcome.reason == "e_max" and not self._on_cut else logging.INFO
        _log.log(level, "An agent's run was cut short (%s): %s", outcome.reason, outcome.summary.partition("\n")[0])
        if self._on_cut:
            try:
                self._on_cut(outcome)
            except Exception as error:
                _log.error("An on_cut callback failed: %s", describe(error))

    def plan(self, request: Request) -> Plan | None:
        """Reserves for one attempt at the request. None if the plain summary is to be the reply."""
        self.release()
        self.takes_text = request.takes_text
        reply = max(request.thinking_budget + _LEAST_REPLY_TOKENS, self._largest_reply)
        reply = min(reply, request.max_tokens or reply)
        if cycle := self._cycle:
            nudge = prompts.NUDGE if cycle.nudge else None
            tokens_in = request.tokens_in + self._unseen_tokens + (prompts.tokens([nudge]) if nudge else 0)
            # A thinking model needs as much again for its final answer, which the summary's share may not hold.
            if self._reserve(cycle, request, tokens_in, reply if cycle.number == 1 else 2 * reply):
                return Plan(self._cap, nudge)
            self.close("turn_tokens")
        return self._last_plan(request, reply)

    def settle(self, tokens_in: int | None, tokens_out: int | None, reply: Iterable[object]) -> int:
        """Charges an attempt that was answered, and returns its tokens. What the provider left out is estimated."""
        tokens_in, tokens_out = tokens_in or self._tokens_in, tokens_out or prompts.tokens(reply)
        self._unseen_tokens = max(0, self._unseen_tokens + tokens_in - self._tokens_in)
        self._largest_reply = max(self._largest_reply, tokens_out)
        self._has_closed = self.is_closing
        grant, self._grant = self._grant, None
        if grant is not None:
            grant.settle(tokens_in=tokens_in, tokens_out=tokens_out)
        return tokens_in + tokens_out

    def release(self) -> None:
        """Frees what is held for an attempt that came to nothing."""
        grant, self._grant = self._grant, None
        if grant is not None:
            grant.__exit__()

    def __enter__(self) -> None:
        """The block sends one plan. An error from which the run `recovers` is passed over."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        try:
            return isinstance(error, Exception) and self.recovers(error)
        finally:
            self.release()

    def recovers(self, error: Exception) -> bool:
        """Whether to `plan` again after an attempt failed, in place of raising."""
        return self.recovers_from_refusal(error) or self.gives_way(error)

    def recovers_from_refusal(self, error: Exception) -> bool:
        """Whether the provider refused the budget's own cap. Then a lower one is tried, or else the last request."""
        if self._cap is None or not _refuses_tokens(error):
            return False
        if ceiling := next((ceiling for ceiling in _MODEL_CEILINGS if ceiling < self._cap), None):
            self._ceiling = ceiling
        elif self.is_closing:
            return False
        else:
            self.close("turn_tokens")
        return True

    def gives_way(self, error: Exception) -> bool:
        """Whether the plain summary stands in for the failed request, as it does only for the last."""
        if not (self.is_closing and self.takes_text):
            return False
        self._has_closed = True
        _log.warning("An agent's last request failed, so the plain summary is its answer: %s", describe(error))
        return True

    def recovers_from_truncation(self) -> bool:
        """Whether the budget's own cap broke off the reply, so that the last request is next. The cap is charged."""
        if self._cap is None or self.is_closing:
            return False
        self.settle(None, self._cap, ())
        self.close("turn_tokens")
        return True

    def allows_tool(self) -> bool:
        """Charges one call, if there is room. Reserving first keeps parallel calls from passing the limit together."""
        if grant := self.turn.reserve(0, tool_calls=1):
            grant.settle(tool_calls=1)
        return bool(grant)

    def note(self, tool: str, result: object) -> None:
        """Keeps a tool's result for the summary, which only a run that is cut needs."""
        self._results.append((tool, result))

    def _take(self, cycle: Cycle | None) -> None:
        self._cycle = cycle
        if cycle is None:
            self.close("turn_ended")  # unless the loop gives a reason of its own

    def _last_plan(self, request: Request, reply: int) -> Plan | None:
        # A validator that rejects the final answer must not begin a loop of its own.
        if request.takes_text and (self._has_closed or self._outcome().reason == "stop"):
            return None
        kept, steps = request.record()
        with self.turn.reserve(1, summary=True) as probe:
            left = probe.available - kept
        usual = min(request.max_tokens or _USUAL_REPLY_TOKENS, _USUAL_REPLY_TOKENS, left // 3)
        text = prompts.closing(steps, left - max(usual, reply if reply < left else 0))
        least = min(reply, _LEAST_ANSWER_TOKENS)
        # Only the model can give a structured answer, and an answer comes before the limit.
        if self._reserve(self.turn, request, kept + prompts.tokens([text]), least) or not request.takes_text:
            return Plan(self._cap, closing=text)
        return None

    def _reserve(self, scope: Scope, request: Request, tokens_in: int, least: int) -> bool:
        """Holds the prompt and a likely reply, and sets the cap if the agent's own would not fit."""

        def hold(cap: int | None) -> Grant:
            reply = max(least, cap if cap and cap <= _MOST_HELD_TOKENS else _USUAL_REPLY_TOKENS)
            self._grant = scope.reserve(tokens_in + reply, at_least=tokens_in + least, summary=self.is_closing)
            return self._grant

        self._tokens_in, self._cap = tokens_in, None
        grant = hold(request.max_tokens)
        if grant and grant.available - tokens_in < (request.max_tokens or max(_AMPLE_TOKENS, 2 * self._largest_reply)):
            cap = min(grant.available - tokens_in, self._ceiling or grant.available)
            if tokens_in + cap > grant.tokens:
                self.release()
                grant = hold(cap)
            self._cap = min(cap, grant.available - tokens_in) if grant else None
        return bool(grant)

    def _outcome(self) -> Outcome:
        while self._results:
            tool, result = self._results.popleft()
            with suppress(InputError):  # a sub-agent may outlive its parent's turn
                self.turn.note(f"{tool}: {result}"[:_NOTE_CHARS])
        outcome = self._loop.result
        if outcome.reason or not self._cause:
            return outcome
        summary = "\n".join([_SENTENCES[self._cause], *outcome.summary.splitlines()[1:]])
        return msgspec.structs.replace(outcome, reason=self._cause, summary=summary)


class Inside:
    """Makes each turn that begins in the block a child of `turn`, which it leaves open.

    Unless `is_innermost`, a turn that is entered already comes first.
    """

    def __init__(self, turn: Turn, *, is_innermost: bool = True) -> None:
        self._turns = (*entered.get(), turn) if is_innermost else (turn, *entered.get())

    def __enter__(self) -> None:
        self._token = entered.set(self._turns)

    def __exit__(self, *_: object) -> None:
        entered.reset(self._token)


def _refuses_tokens(error: BaseException) -> bool:
    """Providers share no error for a cap that they will not take, but each names the setting."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(_refuses_tokens, error.exceptions))
    words = str(error).lower().replace("_", "").replace(" ", "")
    is_named = any(f"{name}token" in words for name in ("max", "completion", "output", "budget"))
    return is_named and getattr(error, "status_code", 400) in (400, 422)
