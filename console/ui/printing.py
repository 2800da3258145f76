"""A report's page as Qt lays it out, on the screen or in a PDF."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMarginsF, QSizeF
from PySide6.QtGui import QGuiApplication, QPageLayout, QPageSize, QPdfWriter, QTextDocument

from console.files.output import replacing

_MARGIN_MM = 14
_WIDTH_PX = 740  # The text is laid out this wide, and scaled to the paper.
_PICTURE_PX = round(0.9 * _WIDTH_PX)


def for_qt(page: str) -> str:
    """Qt's own HTML runs a picture into its heading, and has no first-child."""
    page = re.sub("<tr><(t[dh])>", r'<tr><\1 class="first">', page.replace(":first-child", ".first"))
    return page.replace("<img", "<p><img")


def print_to_pdf(page: Path, target: Path, progress: Callable[[float], None] = lambda share: None) -> None:
    """In a process that has no window. Only on Linux may there be no display, and only there has offscreen fonts."""
    offscreen = ["-platform", "offscreen"] if sys.platform == "linux" else []
    application = QGuiApplication(["farhand", *offscreen])
    document = QTextDocument()
    text = for_qt(page.read_text("utf-8"))
    document.setHtml(text.replace("<img", f'<img width="{_PICTURE_PX}"'))
    with replacing(target) as partial:
        writer = QPdfWriter(str(partial))
        writer.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(*[_MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
        document.setPageSize(QSizeF(_WIDTH_PX, _WIDTH_PX * writer.height() / writer.width()))
        document.print_(writer)
        del writer  # Closes the file.
        if not partial.read_bytes().rstrip().endswith(b"%%EOF"):  # Qt reports no failure.
            raise OSError("the PDF was cut short")
    application.shutdown()
