"""NASA-TLX (Hart and Staveland, 1988), SUS (Brooke, 1996) and custom items, with their scores.

The two instruments keep their authors' wording, on which their norms depend.
"""

import re
from collections.abc import Mapping
from itertools import combinations
from random import Random
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from console.core.errors import InputError
from console.core.fields import Section, setting

Value = int | str
LONGEST_ANSWER = 2000
_TLX = {
    "mental": ("Mental demand", "How mentally demanding was the task?"),
    "physical": ("Physical demand", "How physically demanding was the task?"),
    "temporal": ("Temporal demand", "How hurried or rushed was the pace of the task?"),
    "performance": ("Performance", "How successful were you in accomplishing what you were asked to do?"),
    "effort": ("Effort", "How hard did you have to work to accomplish your level of performance?"),
    "frustration": ("Frustration", "How insecure, discouraged, irritated, stressed, and annoyed were you?"),
}
_SUS = (
    "I think that I would like to use this system frequently.",
    "I found the system unnecessarily complex.",
    "I thought the system was easy to use.",
    "I think that I would need the support of a technical person to be able to use this system.",
    "I found the various functions in this system were well integrated.",
    "I thought there was too much inconsistency in this system.",
    "I would imagine that most people would learn to use this system very quickly.",
    "I found the system very cumbersome to use.",
    "I felt very confident using the system.",
    "I needed to learn a lot of things before I could get going with this system.",
)
_AGREEMENT = ("Strongly disagree", "Strongly agree")
SCORE_TITLES = {"tlx_raw": "Raw NASA-TLX", "tlx_weighted": "Weighted NASA-TLX", "sus": "SUS"}
_SCALE = ("kind", "scale")


def identifier(name: str) -> str:
    """So that it can head a column in any program."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
        raise ValueError(f"use a letter, then up to 39 letters, digits or _, not {name!r:.50}")
    return name


class Question(NamedTuple):
    name: str
    text: str
    options: tuple[Value, ...]  # Empty for free text.
    ends: tuple[str, str] | None = None  # A scale's anchors.
    heading: str = ""
    optional: bool = False

    def check(self, value: Any) -> None:
        if self.optional and value == "":
            return
        if self.options and (value not in self.options or type(value) is bool):
            raise InputError(f"{self.name}: {value!r:.40} is not one of its answers")
        if not self.options and not (isinstance(value, str) and len(value) <= LONGEST_ANSWER):
            raise InputError(f"{self.name}: the answer is text of at most {LONGEST_ANSWER} characters")


class Item(Section):
    name: Annotated[str, AfterValidator(identifier)] = setting("item", "Name", "For the tables.")
    text: Annotated[str, Field(max_length=1000)] = setting("", "Question")
    kind: Literal["scale", "choice", "text"] = setting("scale", "Answer")
    points: int = setting(7, "Points", "They count from 1.", 2, 21, when=_SCALE)
    low: str = setting(_AGREEMENT[0], "Low end", when=_SCALE)
    high: str = setting(_AGREEMENT[1], "High end", when=_SCALE)
    choices: tuple[str, ...] = setting((), "Choices", "With commas between.", when=("kind", "choice"))

    @field_validator("choices", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        words = value.split(",") if isinstance(value, str) else value
        return [str(word).strip() for word in words] if isinstance(words, list | tuple) else words

    @model_validator(mode="after")
    def _has_choices(self) -> Self:
        if self.kind == "choice" and not 2 <= len(set(self.choices) - {""}) == len(self.choices) <= 20:
            raise ValueError(f"{self.name} needs from 2 to 20 different choices")
        return self

    def question(self) -> Question:
        """A participant may decline any of these."""
        scale = self.kind == "scale"
        text = self.text or self.name
        options = self.choices if self.kind == "choice" else ()
        if scale:
            return Question(self.name, text, tuple(range(1, self.points + 1)), (self.low, self.high), optional=True)
        return Question(self.name, text, options, None, optional=True)

    def summary(self) -> str:
        return f"{self.name}: {self.text}"


class Questionnaire(Section):
    kind: Literal["tlx", "tlx-weighted", "sus", "custom"] = setting("tlx", "Kind", "tlx is the raw NASA-TLX.")
    name: Annotated[str, Field(max_length=40)] = setting("", "Name", "For the tables. Empty: its kind.")
    when: Literal["block", "level", "start", "end"] = setting(
        "block", "Asked", "After each block, after the last block with each level of a factor, or once."
    )
    factor: str = setting("", "Factor", "Its name.", when=("when", "level"))
    items: Annotated[tuple[Item, ...], Field(max_length=200)] = setting((), "Items", when=("kind", "custom"))

    @model_validator(mode="after")
    def _has_items(self) -> Self:
        if self.kind == "custom":
            names = [item.name for item in self.items]
            if not names:
                raise ValueError("a custom questionnaire needs items")
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"two of its items are called {twice[0]!r}; give each a name of its own")
        return self

    @property
    def title(self) -> str:
        return self.name or self.kind

    def summary(self) -> str:
        times = {"block": "after each block", "level": f"once for each level of {self.factor}"}
        return f"{self.title}, {times.get(self.when, f'at the {self.when}')}"

    def questions(self, seed: str = "") -> list[Question]:
        """The seed orders the weighted TLX's pairs."""
        if self.kind == "custom":
            return [item.question() for item in self.items]
        if self.kind == "sus":
            return [Question(f"sus{n}", text, (1, 2, 3, 4, 5), _AGREEMENT) for n, text in enumerate(_SUS, 1)]
        questions = []
        for name, (heading, text) in _TLX.items():
            ends = ("Perfect", "Failure") if name == "performance" else ("Very low", "Very high")
            questions.append(Question(name, text, tuple(range(0, 101, 5)), ends, heading))
        if self.kind == "tlx-weighted":
            random = Random(seed)
            for pair in random.sample(list(combinations(_TLX, 2)), 15):
                options = tuple(_TLX[name][0] for name in random.sample(pair, 2))
                questions.append(Question("_or_".join(pair), "Which added more to your workload?", options))
        return questions

    def scores(self, answers: Mapping[str, Any]) -> dict[str, float]:
        """Those for which every answer is in. Custom scales are their own scores."""
        if self.kind == "custom":
            scales = (item.name for item in self.items if item.kind == "scale")
            return {name: answers[name] for name in scales if answers.get(name, "") != ""}
        questions = self.questions()
        complete = all(question.name in answers for question in questions)
        if self.kind == "sus":
            values = [answers[question.name] for question in questions] if complete else []
            return {"sus": 2.5 * sum(5 - v if i % 2 else v - 1 for i, v in enumerate(values))} if complete else {}
        if not all(name in answers for name in _TLX):
            return {}
        scores = {"tlx_raw": sum(answers[name] for name in _TLX) / 6}  # Performance already runs from good to bad.
        if self.kind == "tlx-weighted" and complete:
            ratings = {heading: answers[name] for name, (heading, _) in _TLX.items()}
            scores["tlx_weighted"] = sum(ratings[answers[pair.name]] for pair in questions[6:]) / 15
        return scores
