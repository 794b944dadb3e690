"""The generated pages of the reference agree with the code."""

import subprocess
import sys

import aura
from aura._views.settings import engine_settings
from docs_support import ROOT


def test_the_generated_pages_are_up_to_date():
    done = subprocess.run([sys.executable, ROOT / "scripts" / "reference", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_setting_of_the_engines_is_described():
    with aura.Engine.temporary(agents=[]) as engine:
        assert [key for key in engine.settings() if not any(own.covers(key) for own in engine_settings())] == []
