"""What a host shows, in plain words and with no layout. The command line and `aura serve` are drawn from these.

Their strings hold people's text as it is, so a host escapes them for its own medium.
"""

from aura._views.drawer import Drawer, drawer_of
from aura._views.glance import Glance, earbud_line_of, glance_of
from aura._views.lessons import Learned, learned_of
from aura._views.memories import TYPE_NAMES, remembered_of
from aura._views.meter import Loops, Meter, loops_of, meter_of
from aura._views.names import kind_in_words, sender_in_words
from aura._views.nodes import gist_of
from aura._views.report.charts import Chart
from aura._views.rules import rule_in_words
from aura._views.summary import Summary, summary_of
from aura._views.today import Dots, Tile, Today, dots_of, snoozes_of, today_of
from aura._views.training import Training, training_of
from aura._views.unknown_names import unknown_names_in
from aura._views.words import counted, day_and_time

__all__ = [
    "TYPE_NAMES",
    "Chart",
    "Dots",
    "Drawer",
    "Glance",
    "Learned",
    "Loops",
    "Meter",
    "Summary",
    "Tile",
    "Today",
    "Training",
    "counted",
    "day_and_time",
    "dots_of",
    "drawer_of",
    "earbud_line_of",
    "gist_of",
    "glance_of",
    "kind_in_words",
    "learned_of",
    "loops_of",
    "meter_of",
    "remembered_of",
    "rule_in_words",
    "sender_in_words",
    "snoozes_of",
    "summary_of",
    "today_of",
    "training_of",
    "unknown_names_in",
]
