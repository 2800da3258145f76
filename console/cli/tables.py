"""Tables as plain text, which scripts can read too."""

from console.trials.summary import SummaryTable


def print_table(table: SummaryTable) -> None:
    widths = [max(map(len, column)) for column in zip(table.headings, *table.rows, strict=True)]
    for row in (table.headings, *table.rows):
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
