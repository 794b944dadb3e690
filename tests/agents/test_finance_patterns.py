"""The parsers' regexes are compiled on first use, so a broken one must be found here."""

import gc
import pkgutil
import re
from importlib import import_module

from aura_agents.finance import parsing
from aura_agents.finance.parsing.patterns import regex


def test_every_pattern_compiles():
    for module in pkgutil.iter_modules(parsing.__path__):
        import_module(f"{parsing.__name__}.{module.name}")
    deferred = type(regex(""))
    groups = [each.groups for each in gc.get_objects() if type(each) is deferred]
    assert len(groups) > 200


def test_it_acts_as_the_compiled_pattern():
    pattern = regex("a(b)", re.IGNORECASE)
    assert [pattern.search("xAB")[1], pattern.search("xAB", 2), pattern.pattern] == ["B", None, "a(b)"]
