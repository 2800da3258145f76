"""What a protocol comes to: its conditions, its size, its order and its balance."""

from html import escape
from math import ceil

from console.core.wording import counted
from console.ui import theme
from console.ui.rich_text import coloured, table_html
from console.workflows.study.conditions import Conditions
from console.workflows.study.counterbalancing import Balance
from console.workflows.study.protocol import Protocol
from console.workflows.study.protocol_files import Reviewed

_MOST_ROWS = 18  # A longer table is slow to lay out, and unreadable.


def overview(found: Reviewed) -> str:
    """As HTML."""
    tables = "".join(table_html(table) for table in found.balance.tables if len(table.rows) <= _MOST_ROWS)
    orders = f"<h3>Orders</h3>{tables}" if tables else ""
    return _size(found.protocol, found.balance) + _conditions(found.conditions) + orders


def _conditions(found: Conditions) -> str:
    warning = f"<p>{coloured('⚠', theme.YELLOW)} {escape(found.inherited)}</p>" if found.inherited else ""
    return f"<h3>What each condition runs with</h3>{warning}{table_html(found.table)}{table_html(found.shared)}"


def _size(protocol: Protocol, balance: Balance) -> str:
    most = "at most " if protocol.adaptive else ""
    breaks = (protocol.block_count - 1) // protocol.break_every if protocol.break_every else 0
    longest_s = protocol.most_trials * protocol.longest_trial_s + breaks * protocol.break_s
    size = (
        f"Each participant does {most}{counted(protocol.most_trials, 'trial')}, practice included, in "
        f"{counted(protocol.block_count, 'block')}: {protocol.participants * protocol.most_trials:,} in all. "
        f"A session's trials and breaks take at most {ceil(longest_s / 60):,} min."
    )
    sign = coloured("✓", theme.GREEN) if balance.balanced else coloured("⚠", theme.YELLOW)
    verdict = f"<p>{sign} {escape(balance.verdict)}</p>"
    return f"<h3>Balance and size</h3>{verdict}<p>{size}</p>"
