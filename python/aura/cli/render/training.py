"""The answers of `model train`, `model personal` and `model examples`."""

from collections.abc import Sequence

from aura._api.training import KeptExample, Trained, TrainingStatus
from aura._views import training as words
from aura._views.words import counted
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Phrase, Screen


def show_result(result: Trained) -> None:
    screen = Screen()
    screen.prose([(result.agent, "bold"), f": {counted(result.examples, 'example')}. {words.outcome_of(result)}"])
    if scores := words.scores_of(result):
        screen.pairs([((name, "dim"), f"AUC {score}") for name, score in scores.items()], "  ")


def show_statuses(statuses: Sequence[TrainingStatus], command: Command) -> None:
    screen = Screen()
    if not statuses:
        screen.prose("None of the running agents can be trained.")
        return
    for status in statuses:
        screen.prose([(status.agent, "bold"), f": {words.state_of(status)}"])
        rows = {
            "Labels": "; ".join(f"{label} ({about})" for label, about in status.labels.items()),
            "Kept examples": f"{status.kept:,}",
            "Last training": status.last and f"{status.last.ts:%Y-%m-%d %H:%M}. {words.outcome_of(status.last)}",
            "Needs": not status.has_model and f"A model: {status.pull_command}",
            "Next": words.next_of(status),
        }
        screen.pairs([((name, "dim"), value) for name, value in rows.items() if value], "  ")
        screen.blank()
    show_commands(screen, [(("To learn from a mailbox or a chat:", "dim"), command("model", "train", "PATH"))])


def show_examples(examples: Sequence[KeptExample]) -> None:
    screen = Screen()
    if not examples:
        screen.prose("No example is kept.")
    for example in examples:
        heading: list[Phrase] = [(str(example.id), "bold"), f"{example.ts:%Y-%m-%d}", example.agent]
        screen.items([*heading, words.labels_of(example)])
        for line in filter(None, example.text.splitlines()):
            screen.prose(line, "  ")
