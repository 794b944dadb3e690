"""Personal adapters: training them, the examples that the person keeps for that, and the person's say over both."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from aura._agents.runner import Runner
from aura._api import paths as given_paths
from aura._api import wire
from aura._api.batches import RawSignal, complaint, parse_batch
from aura._api.contract import ReadOptions, Trainable
from aura._api.errors import InputError, NotFoundError
from aura._api.signals import TYPE_NAMES, Signal, localised
from aura._api.training import ExampleOffer, KeptExample, Trained, TrainingStatus
from aura._client.client import Client

_Now = datetime | None
_Paths = Iterable[str | os.PathLike[str]]

_SIGNALS_AT_ONCE = 200  # looking them up holds the engine
_ALL = 2**32 - 1
_log = logging.getLogger("aura")


class Training:
    """`engine.training`. Where `agent` may be left out, that means the only trainable one."""

    def __init__(self, _client: Client, _runner: Runner, _home: Path) -> None:
        self._client = _client
        self._runner = _runner
        self._home = _home
        self._busy = threading.Lock()
        self._stopping = threading.Event()
        self._progress: dict[str, float] = {}

    def run(
        self,
        paths: _Paths = (),
        options: ReadOptions | None = None,
        *,
        signals: Iterable[RawSignal] | None = None,
        agent: str | None = None,
        progress: Callable[[int, int], object] | None = None,
        now: datetime | None = None,
    ) -> list[Trained]:
        """Trains each trainable agent's adapter, or one's, and puts it to use if it is better.

        It learns from the kept examples, and from the exports at `paths` or else from `signals`, which are not stored.
        `progress` hears each agent's steps done and in all. An exception in it ends the training, with nothing changed.
        """
        agents = self._ready(agent)
        with self._under_way():
            if signals is None:
                history = self._read(paths, options, now, lambda *_: None)
            elif paths:
                raise InputError("give `paths` or `signals`, not both")
            else:
                history = self._parsed(signals)
            return [self._train(name, history, progress, now, is_cycle=False) for name in agents]

    def stop(self) -> bool:
        """Ends this engine's training after its next step, with nothing changed. False if there is none."""
        if is_running := self._busy.locked():
            self._stopping.set()
        return is_running

    def status(self, *, now: datetime | None = None) -> list[TrainingStatus]:
        """Each trainable agent's adapters, last training and count of kept examples."""
        trainable = self._trainable()
        return [
            replace(own, labels=dict(trainable[own.agent].labels), progress=self._progress.get(own.agent))
            for own in self._status(list(trainable), now)[1]
        ]

    def offer(self, card_id: str) -> ExampleOffer | None:
        """What Edit can offer to keep of a card. None if its agent is not trainable."""
        agent, text = self._client.training({"offer": wire.text(card_id)}, tuple[str, str | None], None)
        trainable = self._trainable().get(agent)
        return ExampleOffer(agent=agent, labels=dict(trainable.labels), text=text) if trainable else None

    def keep(
        self,
        text: str,
        labels: Mapping[str, bool],
        *,
        card_id: str | None = None,
        agent: str | None = None,
        now: datetime | None = None,
    ) -> KeptExample:
        """Stores one message's text as an example. With its card's id, it is erased when that message is."""
        if card_id is not None:
            offer = self.offer(card_id)
            if offer is None or agent not in (None, offer.agent):
                raise InputError(f"the card {card_id} is not from {agent or 'an agent that can be trained'}")
            agent = offer.agent
        name = self._one(agent)
        known = self._trainable()[name].labels
        if not (isinstance(labels, Mapping) and labels and labels.keys() <= known.keys()):
            raise InputError(f"say which of {name}'s labels hold and which do not; it has: {', '.join(known)}")
        kept = {"agent": name, "text": wire.text(text), "labels": labels, "card": card_id}
        return self._client.training({"keep": kept}, KeptExample, now)

    def examples(self, *, now: datetime | None = None) -> list[KeptExample]:
        """The kept examples, oldest first."""
        return self._client.training("examples", list[KeptExample], now)

    def delete_examples(self, ids: Iterable[int], *, now: datetime | None = None) -> int:
        """Erases these examples for good, with the adapters that may have learned from them. Returns how many."""
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InputError("`ids` must be a list of examples' ids")
        return self._client.training({"delete": list(map(wire.count, ids))}, int, now)

    def roll_back(self, agent: str | None = None, *, all: bool = False, now: datetime | None = None) -> int:
        """Erases the adapter in use, so that the one before it is used, or with `all` none. Returns how many went."""
        name = self._one(None) if agent is None else wire.text(agent)
        return self._client.training({"roll_back": (name, _ALL if all else 1)}, int, now)

    def export(self, folder: str | os.PathLike[str], agent: str | None = None, *, now: datetime | None = None) -> None:
        """Writes the adapter in use to a new folder, in PEFT's format. That copy is not encrypted."""
        name = self._one(None) if agent is None else wire.text(agent)
        self._client.training({"export": (name, str(given_paths.whole(folder, "folder")))}, type(None), now)

    def _trainable(self) -> dict[str, Trainable]:
        return {name: own.manifest.trainable for name, own in self._runner.agents.items() if own.manifest.trainable}

    def _named(self, agent: str | None) -> list[str]:
        names = list(self._trainable())
        if agent not in (None, *names):
            raise NotFoundError(f"no trainable agent is called {agent!r}; there are: {', '.join(names) or 'none'}")
        if not names:
            raise InputError("none of the running agents can be trained")
        return names if agent is None else [agent]

    def _one(self, agent: str | None) -> str:
        first, *others = self._named(agent)
        if others:
            raise InputError(f"say which agent: {', '.join([first, *others])}")
        return first

    def _ready(self, agent: str | None) -> list[str]:
        """The agents to train: those whose model is in use. A missing one is better met before the files are read."""
        statuses = self._status(self._named(agent), None)[1]
        if not any(own.has_model for own in statuses):
            raise InputError(f"training needs a model; get one with `{statuses[0].pull_command}`")
        return [own.agent for own in statuses if own.has_model]

    def _status(self, agents: Sequence[str], now: _Now) -> tuple[int, list[TrainingStatus]]:
        """With the store's count of erasures."""
        return self._client.training(
            {"status": list(map(self._trainee, agents))}, tuple[int, list[TrainingStatus]], now
        )

    def _trainee(self, name: str) -> dict[str, object]:
        own = self._trainable()[name]
        return {
            "agent": name,
            "model": own.model,
            "set": {"labels": [*own.labels], "statements": [*own.labels.values()]},
        }

    @contextmanager
    def _under_way(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise InputError("this engine is training already; wait for it, or stop it")
        try:
            yield
        finally:
            self._progress = {}
            self._stopping.clear()
            self._busy.release()

    def _read(
        self, paths: _Paths, options: ReadOptions | None, now: _Now, check: Callable[..., None]
    ) -> Iterable[Signal]:
        if not paths and not isinstance(paths, str):
            return ()
        from aura._importer.history import read_files

        events, problems = read_files(paths, options, zone=self._client.zone, home=self._home, now=now, check=check)
        if problems and not events.count:
            raise InputError(problems[0])
        if problems:
            _log.warning("Not all could be read: %s", problems[0])
        return events

    def _parsed(self, signals: Iterable[RawSignal]) -> Iterable[Signal]:
        parsed, complaints = parse_batch(signals, self._client.zone)
        if complaints:
            raise complaint(complaints, len(parsed))
        return sorted(parsed.values(), key=lambda signal: signal.ts.timestamp())

    def _train(
        self,
        name: str,
        history: Iterable[Signal],
        progress: Callable[[int, int], object] | None,
        now: _Now,
        *,
        is_cycle: bool,
    ) -> Trained:
        """`history` is in time order. The cycle's `progress` gives way to decisions, so it hears of each signal too."""
        from aura._agents import examples

        def step(done: int, total: int) -> bool:
            self._progress = {name: done / total if total else 0.0}
            if progress:
                progress(done, total)
            return not self._stopping.is_set()

        def give_way() -> None:
            if is_cycle:
                step(0, 0)

        self._progress = {name: 0.0}
        agent, trainable, (erasures, _) = self._runner.agents[name], self._trainable()[name], self._status((), now)
        types, labels = agent.manifest.signals, list(trainable.labels)
        paced = examples.paced(history, give_way)
        latest = iter(deque((own for own in paced if TYPE_NAMES.get(type(own)) in types), examples.MOST_SIGNALS))
        signals: list[Signal] = []
        while batch := list(islice(latest, _SIGNALS_AT_ONCE)):
            give_way()
            places = self._client.sort_signals(batch, {name: types}, False, now).unerased(name)
            signals += [localised(batch[place], self._client.zone) for place in places]
        course = examples.gather(agent, signals, self._runner.snapshot(now), give_way) | {
            **self._trainee(name),
            "start": trainable.start,
            "tapped": labels.index(trainable.tapped) if trainable.tapped else None,
            "epochs": trainable.epochs,
            "learning_rate": trainable.learning_rate,
            "is_cycle": is_cycle,
            "erasures": erasures,
        }
        return self._client.train(course, step, now)
