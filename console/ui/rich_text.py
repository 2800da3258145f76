"""Pieces of Qt's HTML, in the console's colours."""

from html import escape

from console.protocol.signals import DIRECTIONS
from console.trials.summary import SummaryTable
from console.ui import theme


def coloured(markup: str, colour: str) -> str:
    """`markup` is HTML, so escape whatever came from a user or a file."""
    return f'<span style="color:{colour}">{markup}</span>'


def table_html(table: SummaryTable, padding: int = 2) -> str:
    """Its cells are escaped, and all but the first column are aligned right."""

    def line(cells: list[str], colour: str) -> str:
        first, *others = map(escape, cells)
        rest = "".join(f'<td align="right">{cell}</td>' for cell in others)
        return f'<tr style="color:{colour}"><td>{first}</td>{rest}</tr>'

    body = "".join(line(cells, theme.TEXT) for cells in table.rows)
    style = f'width="100%" cellpadding="{padding}" style="margin-top:8px"'
    return f"<table {style}>{line(table.headings, theme.MUTED)}{body}</table>"


def by_direction(link: SummaryTable, note: str = "") -> list[SummaryTable]:
    """Split the link's table into one for each direction, to fit a narrow panel. `note` follows each heading."""
    tables = []
    for number, direction in enumerate(DIRECTIONS):
        asked = 1 + 2 * number  # Each direction has two columns, after the names.
        rows = [[row[0], row[asked], row[asked + 1]] for row in link.rows]
        tables.append(SummaryTable([direction.title() + note, "Asked", "Achieved"], rows))
    return tables
