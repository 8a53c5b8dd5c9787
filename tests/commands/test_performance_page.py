"""The README's chart shows the figures that the manual has."""

from tests.bench.chart import draw
from tests.support.programs import CHECKOUT


def test_chart_is_drawn_from_the_present_table():
    chart = (CHECKOUT / "docs" / "performance.svg").read_text()
    assert "class='bar'" in chart
    assert chart == draw((CHECKOUT / "docs" / "performance.md").read_text()) + "\n"
