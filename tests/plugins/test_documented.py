"""The docs' example of a reader."""

from docs_support import Reader, examples, steps
from plugin_support import lay_out

PAGE = "docs/extending.md"


def test_the_step_log_is_read_as_the_page_shows(tmp_path):
    lay_out(tmp_path, "steps", examples(PAGE, "python")[0])
    [(command, shown)] = steps(*examples(PAGE, "console"))
    with Reader(tmp_path, env={"PYTHONPATH": str(tmp_path)}) as reader:
        reader.type(command, shown)
