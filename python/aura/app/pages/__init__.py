"""The pages."""

from starlette.routing import BaseRoute

from aura.app.host import Host


def routes(host: Host) -> list[BaseRoute]:
    return []
