"""What the finance agent sees of a mail that a host gives as HTML."""

import pytest

from aura_agents.finance.parsing.markup import visible_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<table><tr><td><p>Total</p></td><td><s>$15</s> $12<sup>99</sup></td></tr></table>", "Total $12.99"),
        ('<div style="DISPLAY : none">Save $1</div><p>Paid $2</p>', "Paid $2"),
        ("<p>See below</p><blockquote>Total $5</blockquote>", "See below\nTotal $5"),
        ("> Total < $5", "> Total < $5"),
    ],
)
def test_only_what_was_paid_is_seen(markup, text):
    assert visible_text(markup) == text
