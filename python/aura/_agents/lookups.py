"""What agents ask of the store while they are locked."""

from datetime import datetime

from aura._api.context import NodeQuery, Queries


class Lookups:
    """Passes queries on, and keeps the answers that hold until the next commit.

    `is_repeatable` stays set while nothing but state and hashes has been asked for.
    """

    def __init__(self, queries: Queries) -> None:
        self.state: dict[tuple[str, str], bytes | None] = {}  # by agent and key
        self.is_repeatable = True
        self.has_asked_model = False
        self._hashes: dict[str, str] = {}
        self._queries = queries

    def agent_state(self, agent: str, key: str) -> bytes | None:
        if (agent, key) not in self.state:
            self.state[agent, key] = self._queries.agent_state(agent, key)
        return self.state[agent, key]

    def keyed_hash(self, text: str) -> str:
        if text not in self._hashes:
            self._hashes[text] = self._queries.keyed_hash(text)
        return self._hashes[text]

    def private_text(self, agent: str, owner: str, key: str, now: datetime) -> str | None:
        self.is_repeatable = False
        return self._queries.private_text(agent, owner, key, now)

    def fate(self, agent: str, candidate_id: str) -> bytes:
        self.is_repeatable = False
        return self._queries.fate(agent, candidate_id)

    def recall(self, agent: str, query: NodeQuery) -> bytes:
        self.is_repeatable = False
        return self._queries.recall(agent, query)

    def ask_model(self, agent: str, question: bytes, limit_s: float | None, now: datetime) -> bytes:
        self.is_repeatable, self.has_asked_model = False, True
        return self._queries.ask_model(agent, question, limit_s, now)
