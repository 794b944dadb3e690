import pytest

from support import at


@pytest.fixture
def session(engine):
    """On a clock that stands still unless a test moves it."""
    with engine.session(now=at()) as opened:
        yield opened


@pytest.fixture
def told(engine):
    """The data of each event of one name that the engine has told."""
    events = []
    engine.on_event(events.append)
    return lambda name: [event.data for event in events if event.name == name]


@pytest.fixture
def spin():
    """Runs a loop that would never stop by itself, and returns how it came out."""

    def spin(scope, tokens=0, tool_calls=0, **style):
        loop = scope.loop(**style)
        for cycle in loop:
            cycle.charge(tokens_in=tokens, tool_calls=tool_calls)
            assert cycle.number < 1000
        return loop.result

    return spin
