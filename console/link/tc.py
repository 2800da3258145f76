"""Finds netem's words in tc commands, and in what `tc qdisc show` prints. Nothing in the text is ever run."""

import re
from itertools import pairwise
from typing import NamedTuple

from console.core.errors import InputError

_CONTINUED = re.compile(r"\\(\s+|$)")
_COMMENT = re.compile(r"(?<!\S)#.*")
_BETWEEN = re.compile(r"[\n;]|&&|\|\|")
_REDIRECT = re.compile(r"(?<!\S)[12&]?>>? ?\S+")
_TC = re.compile(r"(?<![^\s/$#%>])tc (?:-n\S* \S+ |-\S+ )*(.*)")
_PLACE = re.compile(r"(q\w* (add|change|replace|link) )?((dev|parent|handle) \S+ |root )*")
_SHOWN = re.compile(
    r"qdisc (?P<kind>\w+) (?P<handle>\w+:) ?(?P<place>(?:(?:dev|parent|refcnt) \S+(?: |$)|root(?: |$))*)(?P<words>.*)"
)
_LOOKS = re.compile(r"q\w*( (show|sh|list|ls)\b.*)?")
_DELETES = re.compile(r"q\w* del")
_ASIDE = re.compile(
    r"(sent \d+ bytes|backlog \S+ \d+p|rate \S+ \d+pps|maxpacket \d|new_flows_len \d).*"  # The counters of tc -s.
    r"|sudo|true|set -\w+|(sudo )?modprobe \w+|```\w*|(\S+@.*)?\$|\S+@.*#"
)
_IMPAIRS = re.compile(r"(?<!\S)(delay|latency|loss|drop|duplicate|corrupt|reorder|slot) \S*\d\S*")
# An interface has these by default, and they leave a light stream of packets alone.
_PLAIN_QUEUES = ("noqueue", "mq", "pfifo_fast", "fq_codel", "fq", "ingress", "clsact")


class _Queue(NamedTuple):
    words: list[str]
    place: dict[str, str]  # Of dev, parent and handle, those that were given.


def netem_words(text: str) -> list[list[str]]:
    """The arguments of each netem that a packet passes through in turn. Bare words are one netem's."""
    statements = _statements(text)
    queues: list[_Queue] = []
    continues = False
    for statement in statements:
        if _ASIDE.fullmatch(statement):
            _pass_over(statement)
            continues = False
        elif shown := _SHOWN.fullmatch(statement):
            continues = shown["kind"] == "netem"
            if continues:
                queues.append(_Queue(shown["words"].split(), _place(f"handle {shown['handle']} {shown['place']}")))
            elif shown["kind"] not in _PLAIN_QUEUES:
                raise _not_emulated(shown["kind"])
        elif "netem" in statement.split() or _TC.search(statement):
            queue = _commanded(statement, bool(queues))
            continues = queue is not None
            if queue is not None:
                queues.append(queue)
        elif continues:  # A terminal or a web page has wrapped the line.
            queues[-1].words.extend(statement.split())
        else:
            continues = True
            queues.append(_Queue(statement.split(), {}))
    if statements and not queues:
        raise InputError("this tc text sets up no netem")
    _check_chained(queues)
    return [queue.words for queue in queues]


def _statements(text: str) -> list[str]:
    if text.lstrip().startswith("[{"):
        raise InputError("the JSON of tc -j is not read; paste what tc qdisc show prints")
    code = _COMMENT.sub("", "\n".join(text.lower().splitlines()))
    if text.strip() and not code.strip():
        raise InputError("all of it is a comment; if the # is a prompt, leave it out")
    parts = _BETWEEN.split(_CONTINUED.sub(" ", code))
    statements = (_REDIRECT.sub("", " ".join(part.split())).strip() for part in parts)
    return [statement for statement in statements if statement]


def _commanded(statement: str, after_netem: bool) -> _Queue | None:
    """None for a command that adds nothing to the link."""
    command = statement
    if found := _TC.search(statement):
        _pass_over(statement[: found.start()])  # A prompt, sudo, or another way to run it.
        command = found[1]
    if _LOOKS.fullmatch(command):
        _pass_over(command)
        return None
    if _DELETES.match(command):
        if after_netem:
            raise InputError("a later command deletes the netem; leave that one out")
        return None
    if command.startswith(("class ", "filter ")):
        raise _not_emulated(command.split()[0])
    placed = _PLACE.match(command)
    place = placed[0] if placed else ""
    kind, *words = command.removeprefix(place).split() or [""]
    if kind == "netem":
        return _Queue(words, _place(place))
    if "netem" in words:
        raise InputError(f"{kind!r:.40} stands before 'netem', and is no part of a tc command")
    raise _not_emulated(kind)


def _pass_over(text: str) -> None:
    if stray := _IMPAIRS.search(text):
        raise _apart(stray[0])


def _apart(words: str) -> InputError:
    return InputError(f"{words!r:.60} stands apart from the netem; put all its words together")


def _place(text: str) -> dict[str, str]:
    return dict(re.findall(r"(dev|parent|handle) (\S+)", text))


def _not_emulated(kind: str) -> InputError:
    return InputError(f"tc's {kind!r:.40} is not emulated; keep only the netem, which has 'rate' for a limit")


def _check_chained(queues: list[_Queue]) -> None:
    for upper, lower in pairwise(queues):
        if not upper.place or not lower.place:
            bare = lower if upper.place else upper
            raise _apart(" ".join(bare.words))
        if upper.place.get("dev") != lower.place.get("dev"):
            raise InputError("there is a netem on each of two devices; give one as command, and one as feedback")
        handle = upper.place.get("handle", "").partition(":")[0]
        if not handle or lower.place.get("parent", "").partition(":")[0] != handle:
            raise InputError("there are two netems, and the second is not the first's child; keep one")
