"""Aura decides when an app may interrupt a person. Only the names in `__all__` are public."""

import typing as _typing

from aura._api.connectors import Button, Connection, Connector, Message
from aura._api.context import Context, Node
from aura._api.contract import (
    Agent,
    Example,
    File,
    Manifest,
    Reader,
    ReadOptions,
    Service,
    ServiceHost,
    Setting,
    Trainable,
    Unreadable,
)
from aura._api.errors import (
    AgentError,
    AuditError,
    AuraError,
    DamagedError,
    InputError,
    LoginError,
    NewerFormatError,
    NotFoundError,
    StoreError,
    WrongKeyError,
)
from aura._api.records import DailyCounter, DailyRoot, Edge, Erased, Lesson, StoredNode, Verification
from aura._api.review import CardRecord, Checkup, Day, Outlook, WhatIf, Withheld
from aura._api.signals import (
    CalendarEvent,
    Custom,
    Device,
    Email,
    Health,
    MailLink,
    Notification,
    Proposal,
    Resolve,
    Signal,
    Sms,
    Transaction,
    Usage,
)
from aura._api.training import ExampleOffer, KeptExample, Trained, TrainingStatus
from aura._api.types import (
    Action,
    Budget,
    Candidate,
    Card,
    CardUpdate,
    Decision,
    Event,
    Fact,
    Failure,
    Fate,
    Imported,
    Ingested,
    Mute,
    Nodes,
    PendingAction,
    Priority,
    Tap,
    Trigger,
)
from aura._client.native import check_proof
from aura._engine.backup import restore, wipe
from aura._engine.engine import Engine
from aura._models.training import train_adapter

if _typing.TYPE_CHECKING:
    from aura._api.hooks import hookimpl
else:

    def __getattr__(name):
        """Imports pluggy only for a plugin."""
        if name != "hookimpl":
            raise AttributeError(f"module 'aura' has no attribute {name!r}")
        from aura._api.hooks import hookimpl

        return hookimpl


__all__ = [
    "Action",
    "Agent",
    "AgentError",
    "AuditError",
    "AuraError",
    "Budget",
    "Button",
    "CalendarEvent",
    "Candidate",
    "Card",
    "CardRecord",
    "CardUpdate",
    "Checkup",
    "Connection",
    "Connector",
    "Context",
    "Custom",
    "DailyCounter",
    "DailyRoot",
    "DamagedError",
    "Day",
    "Decision",
    "Device",
    "Edge",
    "Email",
    "Engine",
    "Erased",
    "Event",
    "Example",
    "ExampleOffer",
    "Fact",
    "Failure",
    "Fate",
    "File",
    "Health",
    "Imported",
    "Ingested",
    "InputError",
    "KeptExample",
    "Lesson",
    "LoginError",
    "MailLink",
    "Manifest",
    "Message",
    "Mute",
    "NewerFormatError",
    "Node",
    "Nodes",
    "NotFoundError",
    "Notification",
    "Outlook",
    "PendingAction",
    "Priority",
    "Proposal",
    "ReadOptions",
    "Reader",
    "Resolve",
    "Service",
    "ServiceHost",
    "Setting",
    "Signal",
    "Sms",
    "StoreError",
    "StoredNode",
    "Tap",
    "Trainable",
    "Trained",
    "TrainingStatus",
    "Transaction",
    "Trigger",
    "Unreadable",
    "Usage",
    "Verification",
    "WhatIf",
    "Withheld",
    "WrongKeyError",
    "check_proof",
    "hookimpl",
    "restore",
    "train_adapter",
    "wipe",
]
