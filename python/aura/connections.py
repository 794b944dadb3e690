"""What a host needs to add, test and run the connections in `engine.connections`, as `aura serve` does."""

from aura._agents.discovery import find_connectors
from aura._api.blame import cause_of
from aura._connections.setup import Draft, disconnect, phone_link, try_out
from aura._connections.trial import TrialConnection, connector_type, settings_of, shows_cards
from aura._engine.connections import (
    MCP_CLIENT,
    OUTAGE_KIND,
    OUTAGE_SOURCE,
    Outgoing,
    StoredConnection,
    mcp_names,
    token_hash,
)

__all__ = [
    "MCP_CLIENT",
    "OUTAGE_KIND",
    "OUTAGE_SOURCE",
    "Draft",
    "Outgoing",
    "StoredConnection",
    "TrialConnection",
    "cause_of",
    "connector_type",
    "disconnect",
    "find_connectors",
    "mcp_names",
    "phone_link",
    "settings_of",
    "shows_cards",
    "token_hash",
    "try_out",
]
