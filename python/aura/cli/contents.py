"""Every command, under the task that it serves. `aura --help` prints this, and so imports none of them."""

# By name: its module in `commands`, and what it is for.
TASKS: dict[str, dict[str, tuple[str, str]]] = {
    "Try it": {
        "demo": ("demo", "Watch a noisy day become a few cards."),
        "replay": ("replay", "See what Aura would have said about your exports."),
    },
    "Run it for your phone": {
        "connect": ("connect", "Connect a phone, a mailbox or a calendar."),
        "senders": ("senders", "Give each program that alerts you a secret of its own."),
        "import": ("importing", "Add your exports to the store, as history."),
        "serve": ("serve", "Run Aura live, with its pages and JSON API."),
    },
    "Use it from scripts, cron and assistants": {
        "offer": ("offer", "Propose one card, and see it or why it is held."),
        "resolve": ("offer", "Say that a topic is over."),
        "withdraw": ("offer", "Take back a candidate that has not been shown."),
        "tick": ("tick", "Print the cards that are due, for cron."),
        "mcp": ("mcp", "Let an AI assistant notify and ask you, over MCP."),
        "energy": ("energy", "Show and steer the energy that LLM loops spend."),
    },
    "See what it did": {
        "status": ("status", "Show today's tokens, and anything that is broken."),
        "traces": ("traces", "List decisions, oldest first."),
        "why": ("traces", "Explain one decision."),
        "why-not": ("review", "List what was held back, and why."),
        "report": ("report", "Sum up the days: what came, what rang, what waited."),
    },
    "Teach and tune it": {
        "tap": ("offer", "Answer a card."),
        "missed": ("learning", 'Say "you should have told me".'),
        "learned": ("learning", "Show or reset what your answers have taught."),
        "rules": ("rules", "Say what never to be told about, and what always."),
        "snooze": ("snooze", "Hold back cards for a while."),
        "config": ("config", "Show, explain or change settings."),
        "what-if": ("review", "Replay the stored candidates under other settings."),
        "model": ("model", "Get, choose, train or time a local model."),
    },
    "Look after your data": {
        "memory": ("memory", "Search, export, delete or pause what Aura remembers."),
        "export": ("export", "Print the traces, redacted for sharing."),
        "purge": ("memory", "Erase what has been kept long enough."),
        "audit": ("audit", "Check the audit log, and prove what is in it."),
        "backup": ("backup", "Write an encrypted copy of the store."),
        "restore": ("backup", "Replace the store's content with a backup's."),
        "key": ("backup", "Show or change the store's key."),
        "wipe": ("backup", "Destroy the store and its key."),
    },
    "Write a plugin": {
        "plugins": ("plugins", "List, enable, disable or start writing plugins."),
        "read": ("read", "Print an export as the events that agents get."),
        "call": ("call", "Run an agent's tool on lines of JSON."),
        "bench": ("bench", "Time the agents and the engine against their targets."),
    },
}

COMMANDS = {name: entry for commands in TASKS.values() for name, entry in commands.items()}
