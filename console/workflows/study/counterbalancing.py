"""Which conditions each place in the study gets, in what order, and how well that balances."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, product
from random import Random
from typing import NamedTuple

from console.trials.summary import SummaryTable
from console.workflows.study.protocol import Factor, Protocol

Condition = tuple[int, ...]  # A level's index for each factor.


def williams(count: int) -> list[list[int]]:
    """Orders in which each condition takes each position, and follows each other one, equally often."""
    first = [(i + 1) // 2 if i % 2 else -(i // 2) % count for i in range(count)]  # 0, 1, n − 1, 2, n − 2, …
    rows = [[(condition + shift) % count for condition in first] for shift in range(count)]
    if count % 2 and count > 1:  # An odd number balances only with the mirror images too.
        rows += [row[::-1] for row in rows]
    return rows


def crossed(factors: Iterable[Factor]) -> list[Condition]:
    """Every combination of these factors' levels."""
    return list(product(*(range(len(factor.levels)) for factor in factors)))


def _within(protocol: Protocol) -> list[Factor]:
    return [factor for factor in protocol.factors if not factor.between]


def _between(protocol: Protocol) -> list[Factor]:
    return [factor for factor in protocol.factors if factor.between]


def _named(factors: Iterable[Factor], condition: Condition) -> str:
    return ", ".join(factor.named(level) for factor, level in zip(factors, condition, strict=True))


def condition_name(protocol: Protocol, condition: Condition) -> str:
    return _named(protocol.factors, condition) or "standard"


def round_of(protocol: Protocol, slot: int) -> int:
    """A round has one participant from each group. Rounds count from 0."""
    return (slot - 1) // len(crossed(_between(protocol)))


def _place(protocol: Protocol, slot: int) -> tuple[Condition, list[list[int]]]:
    """A slot's group, and its order in each pass. Neither changes when participants are added."""
    groups = crossed(_between(protocol))
    count = len(crossed(_within(protocol)))
    round_ = round_of(protocol, slot)
    seat = (slot - 1) % len(groups)
    group = Random(f"{protocol.seed}/groups/{round_}").sample(groups, len(groups))[seat]
    if protocol.order == "random":
        random = Random(f"{protocol.seed}/order/{slot}")
        return group, [random.sample(range(count), count) for _ in range(protocol.blocks)]
    square = williams(count)
    return group, [square[(round_ + again) % len(square)] for again in range(protocol.blocks)]


def order(protocol: Protocol, slot: int) -> list[Condition]:
    """Each block's condition. Slots count from 1."""
    group, passes = _place(protocol, slot)
    within = crossed(_within(protocol))
    conditions = []
    for index in chain.from_iterable(passes):
        group_levels = iter(group)
        own_levels = iter(within[index])
        conditions.append(tuple(next(group_levels if factor.between else own_levels) for factor in protocol.factors))
    return conditions


class Balance(NamedTuple):
    balanced: bool
    verdict: str
    tables: list[SummaryTable]


def balance(protocol: Protocol, people: Sequence[tuple[Protocol, int]] | None = None) -> Balance:
    """Counted pass by pass, over all who are planned, or over these: each one's own protocol, and their slot."""
    if people is None:
        people = [(protocol, slot) for slot in range(1, protocol.participants + 1)]
    places = [_place(own, slot) for own, slot in people if _unnamed(own) == _unnamed(protocol)]
    within = _within(protocol)
    between = _between(protocol)
    names = [_named(within, each) or "standard" for each in crossed(within)]
    groups = crossed(between)
    indices = range(len(names))
    passes = [(n, group, each) for group, orders in places for n, each in enumerate(orders)]
    positions = Counter((n, group, *place) for n, group, each in passes for place in enumerate(each))
    follows = Counter((n, group, *pair) for n, group, each in passes for pair in pairwise(each))
    each_pass = {n for n, _, _ in passes} or {0}
    even = all(
        len({positions[n, group, i, j] for group in groups for i in indices for j in indices}) == 1
        and len({follows[n, group, i, j] for group in groups for i in indices for j in indices if i != j}) <= 1
        for n in each_pass
    )

    def total(counts: Counter, first: int, second: int) -> str:
        times = [sum(counts[n, group, first, second] for group in groups) for n in each_pass]
        return str(times[0]) if min(times) == max(times) else f"{min(times)} to {max(times)}"

    times = "Times a pass" if len(each_pass) > 1 else "Times"
    rows = [f"{i + 1}. {name}" for i, name in enumerate(names)]
    numbers = [str(i + 1) for i in indices]
    tables = []
    if within:
        by_position = [[rows[j], *(total(positions, i, j) for i in indices)] for j in indices]
        by_follower = [[rows[i], *("-" if i == j else total(follows, i, j) for j in indices)] for i in indices]
        tables.append(SummaryTable([f"{times} in position", *numbers], by_position))
        tables.append(SummaryTable([f"{times} followed by", *numbers], by_follower))
    if within and protocol.order == "williams":
        orders = Counter(", ".join(numbers[i] for i in each) for _, (each, *_) in places)
        tables.append(
            SummaryTable(
                ["Order of the first pass" if protocol.blocks > 1 else "Order", "Participants"],
                [[each, str(people)] for each, people in orders.items()],
            )
        )
    if between:
        sizes = Counter(group for group, _ in places)
        tables.append(SummaryTable(["Group", "Participants"], [[_named(between, g), str(sizes[g])] for g in groups]))
    if others := len(people) - len(places):
        verdict = f"Not balanced: {others} had other conditions, before an amendment, and are not counted here."
        return Balance(False, verdict, tables)
    return Balance(even, _verdict(protocol, len(places), len(names), len(groups), even), tables)


def _unnamed(protocol: Protocol) -> list[Factor]:
    return [factor.model_copy(update={"name": ""}) for factor in protocol.factors]


def _verdict(protocol: Protocol, people: int, conditions: int, groups: int, even: bool) -> str:
    design = f"{conditions} conditions in each of {groups} groups" if groups > 1 else f"{conditions} conditions"
    if even:
        if conditions == 1:
            where = f"{groups} equal groups" if groups > 1 else "one condition"
            return f"Balanced: {people} participants in {where}."
        return (
            f"Balanced: over {people} participants, each of {design} takes each position, and follows each other "
            "one, equally often."
        )
    if protocol.order == "random" and conditions > 1:
        return "Not balanced: random orders even out only on average. A Williams order can balance them exactly."
    unit = groups * len(williams(conditions))
    if people % unit == 0:
        return f"Not balanced: these {people} participants do not cover the {unit} orders equally."
    near = [count for count in (people // unit * unit, (people // unit + 1) * unit) if count]
    design = design if conditions > 1 else f"{groups} groups"
    return (
        f"Not balanced: {people} participants cannot balance {design}. That takes a multiple of {unit}, such as "
        f"{' or '.join(map(str, near))}."
    )
