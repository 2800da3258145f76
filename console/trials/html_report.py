"""A report as one HTML file that needs nothing else. Every text in it is escaped."""

from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment
from matplotlib.figure import Figure

from console.files.output import replacing
from console.trials.fonts import find_glyphs
from console.trials.summary import SummaryTable

# Okabe and Ito's, for a white page.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#999999")

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{{ title }}</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1b2027; max-width: 62em; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25em 0.8em; text-align: right; border-bottom: 1px solid #d8dde3; }
th:first-child, td:first-child { text-align: left; }
img { max-width: 100%; }
h2, h2 + p { break-after: avoid; }
tr { break-inside: avoid; }
@media print { body { font-size: 9pt; margin: 0; padding: 0; } th, td { padding: 0.2em 0.5em; } }
</style>
<h1>{{ title }}</h1>
{% for part in parts %}{% if part is string %}<p>{{ part }}</p>
{% elif part is heading %}<h2>{{ part.text }}</h2>
{% elif part is table %}<table><thead><tr>{% for cell in part.headings %}<th>{{ cell }}</th>{% endfor %}</tr></thead>
{% for row in part.rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</table>
{% else %}<img alt="{{ part.get_suptitle() }}" src="data:image/png;base64,{{ png(part) }}">
{% endif %}{% endfor %}</html>
"""


class Heading(NamedTuple):
    text: str


Part = str | Heading | SummaryTable | Figure


def write_report(path: Path, title: str, parts: Iterable[Part]) -> None:
    """Each of `parts` is a paragraph, a heading, a table or a figure."""
    environment = Environment(autoescape=True)
    environment.tests.update(heading=lambda part: type(part) is Heading, table=lambda part: type(part) is SummaryTable)
    page = environment.from_string(_PAGE).render(title=title, parts=parts, png=_png)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


def _png(figure: Figure) -> str:
    find_glyphs(figure)
    data = BytesIO()
    figure.savefig(data, format="png", dpi=110)
    return b64encode(data.getvalue()).decode()
