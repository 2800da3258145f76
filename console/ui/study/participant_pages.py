"""What a participant reads and answers between trials. Nothing here knows the condition."""

from collections.abc import Callable, Mapping
from functools import partial
from math import ceil
from time import monotonic

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QButtonGroup, QLineEdit, QPushButton, QSizePolicy, QWidget

from console.ui import theme
from console.ui.operator_window import TEXT_WIDTH_PX
from console.ui.widgets import STRETCH, button, centred, column, container, label, row, scroll_area
from console.workflows.study.questionnaires import LONGEST_ANSWER, Question, Value

_MOST_IN_A_ROW = 3  # Of a question's options, unless they are a scale.
_COUNT_DOWN_MS = 200
_SETTLE_MS = 600
_STYLE = f"""
QPushButton {{ font-size: 12pt; padding: 10px 26px; }}
QPushButton#primary {{ padding: 11px 27px; }}
QPushButton#option {{ font-size: 10pt; padding: 6px 0; min-width: 26px; }}
QPushButton#option:checked {{ background: {theme.BLUE}; color: {theme.BACK}; font-weight: 700; }}
QLineEdit, QLabel#question {{ font-size: 12pt; }}
"""


class ParticipantPage(QWidget):
    """A body that scrolls, above buttons that stay in sight."""

    def __init__(self, body: QBoxLayout, go: str, action: Callable[[], object], *others: QWidget) -> None:
        super().__init__()
        self.setStyleSheet(_STYLE)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.go = button(go, action, name="primary")
        self.note = label(name="muted", wrap=True)
        area = scroll_area(container(centred(body, TEXT_WIDTH_PX)))
        self.more = label()
        self._bar = area.verticalScrollBar()
        for moved in (self._bar.rangeChanged, self._bar.valueChanged):
            moved.connect(self._point_down)
        foot = row(self.note, self.more, *others, self.go, margin=14, spacing=12)
        foot.setStretch(0, 1)
        self.setLayout(column(area, label(name="rule"), centred(foot, TEXT_WIDTH_PX), spacing=0))
        self._ready = True
        self._settled = False
        self.go.setEnabled(False)  # A double click on the page before must not skip this one, or arm a motor.
        QTimer.singleShot(_SETTLE_MS, self, self._settle)

    def allow(self, ready: bool) -> None:
        """Whether they may go on, once the page has been on show for a moment."""
        self._ready = ready
        self.go.setEnabled(ready and self._settled)

    def _point_down(self) -> None:
        self.more.setText("↓ Scroll down for more" if self._bar.value() < self._bar.maximum() else "")

    def _settle(self) -> None:
        self._settled = True
        self.allow(self._ready)


def text_page(title: str, text: str, go: str, action: Callable[[], object], *others: QWidget) -> ParticipantPage:
    """A title and a text, above a button with the words `go`."""
    words = (label(title, "display", wrap=True), label(text, "reading", wrap=True))
    return ParticipantPage(column(STRETCH, *words, STRETCH, STRETCH, margin=14, spacing=18), go, action, *others)


def break_page(length_s: float, action: Callable[[], object]) -> ParticipantPage:
    """A break, which the participant cannot end before its time."""
    page = text_page("Take a break", "Rest your hand and your eyes.", "Continue", action)
    end_s = monotonic() + length_s

    def count_down() -> None:
        left_s = ceil(end_s - monotonic())
        page.allow(left_s <= 0)
        page.note.setText(f"You can go on in {left_s} s." if left_s > 0 else "Go on when you are ready.")

    timer = QTimer(page, interval=_COUNT_DOWN_MS)
    timer.timeout.connect(count_down)
    timer.start()
    count_down()
    return page


class QuestionnairePage(ParticipantPage):
    """Each answer is stored as it is given."""

    def __init__(
        self,
        introduction: str,
        questions: list[Question],
        given: Mapping[str, Value],
        save: Callable[[str, Value], bool],
        action: Callable[[], object],
    ) -> None:
        """Only what this participant has already answered is selected. `save` says whether it reached the disk."""
        self._questions = questions
        self._given = dict(given)
        self._save = save
        self._groups: dict[str, QButtonGroup] = {}
        parts = (self._asking(question) for question in questions)
        super().__init__(
            column(label(introduction, "title", wrap=True), *parts, STRETCH, margin=12, spacing=11), "Continue", action
        )
        self._show_given()

    def _asking(self, question: Question) -> QBoxLayout:
        text = label(": ".join(filter(None, (question.heading, question.text))), "question", wrap=True)
        if not question.options:
            line = QLineEdit(str(self._given.get(question.name, "")), maxLength=LONGEST_ANSWER)
            line.setObjectName(question.name)
            line.textEdited.connect(partial(self._answer, question))
            return column(text, line)
        group = QButtonGroup(text, exclusive=False)
        self._groups[question.name] = group
        for index, value in enumerate(question.options):
            option = button(str(value).replace("&", "&&"), partial(self._answer, question, value), name="option")
            option.setCheckable(True)
            option.setAccessibleName(f"{question.name}: {value}")
            option.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            group.addButton(option, index)
        options: list[QPushButton] = group.buttons()  # type: ignore[assignment]
        if not question.ends:
            return column(text, (row if len(options) <= _MOST_IN_A_ROW else column)(*options, spacing=3))
        low, high = (label(end, "muted") for end in question.ends)
        high.setAlignment(Qt.AlignmentFlag.AlignRight)
        return column(text, row(*options, spacing=3), row(low, high), spacing=3)

    def _answer(self, question: Question, value: Value) -> None:
        if question.options and question.optional and self._given.get(question.name) == value:
            value = ""  # A second click takes it back.
        if saved := self._save(question.name, value):
            self._given[question.name] = value
        self._show_given()
        if not saved:
            self.note.setText("That answer was not saved. Please call the experimenter.")

    def _show_given(self) -> None:
        for question in (each for each in self._questions if each.options):
            for index, value in enumerate(question.options):
                self._groups[question.name].button(index).setChecked(self._given.get(question.name) == value)
        missing = [question for question in self._questions if self._given.get(question.name, "") == ""]
        self.allow(all(question.optional for question in missing))
        skip = " You may leave any blank." if all(question.optional for question in self._questions) else ""
        self.note.setText(f"{len(self._questions) - len(missing)} of {len(self._questions)} answered.{skip}")
