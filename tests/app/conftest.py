import pytest

from server_support import Server
from support import ZONE


@pytest.fixture
def serve(home):
    """Starts a real server on `home`, as in `serve("--demo")`. It may print no traceback."""
    started = []

    def serve(*args, **options):
        started.append(Server("--home", home, "--tz", ZONE, *args, **options))
        return started[-1]

    yield serve
    errors = "".join(server.errors for server in started)
    for server in started:
        server.close()
    assert "Traceback" not in errors


@pytest.fixture
def server(serve):
    return serve()
