"""Training's part of the pages: a panel, and what Edit offers to keep."""

from typing import Any

import aura
from aura import views
from aura.app.pages.screen import Said, Visit

_WHILE_RUNNING_S = 3
_WHILE_DUE_S = 30  # nothing announces that it has begun
_NOT = "not "


def look(visit: Visit, good_for_s: float) -> dict[str, Any]:
    statuses = visit.engine.training.status(now=visit.now)
    waits = [_WHILE_RUNNING_S for own in statuses if own.progress is not None]
    waits += [_WHILE_DUE_S for own in statuses if own.due and not own.put_off]
    return {
        "trainings": list(map(views.training_of, statuses)),
        # Reading them is audited, and puts their text on the screen, so it waits to be asked for.
        "examples": visit.engine.training.examples(now=visit.now) if "examples" in visit.query else None,
        "good_for_s": min([good_for_s, *waits]),
    }


def keep(visit: Visit) -> bool:
    """Stores the Edit form's example, if its box is ticked."""
    if not visit.field("keep"):
        return False
    if not (label := visit.field("label")):
        raise aura.InputError("choose what this message is an example of")
    labels, text = {label.removeprefix(_NOT): not label.startswith(_NOT)}, visit.field("example").replace("\r\n", "\n")
    visit.engine.training.keep(text, labels, card_id=visit.field("id"), now=visit.now)
    return True


def _stop(visit: Visit) -> Said:
    return Said("Stopping. Nothing changes." if visit.engine.training.stop() else "That training has already ended.")


def _roll_back(visit: Visit) -> Said:
    erased = visit.engine.training.roll_back(visit.field("agent"), now=visit.now)
    return Said("Rolled back." if erased else "There was no adapter to roll back.")


def _erase(visit: Visit) -> Said:
    kept = visit.engine.training.examples(now=visit.now)
    ids = [example.id for example in kept if str(example.id) == visit.field("example")]
    visit.engine.training.delete_examples(ids, now=visit.now)
    return Said("Erased, with any adapter that learned from it.")


ACTIONS = {"stop-training": _stop, "roll-back": _roll_back, "erase-example": _erase}
