"""Schemes, tasks and robots, found through entry points. Farhand's own register like anyone else's."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import SerializationInfo, SerializerFunctionWrapHandler, create_model, model_serializer

from console.core.errors import InputError, unknown
from console.core.fields import Section, subsection

EVERY_TABLE = "every table"  # As a dump's context, it keeps the tables of unused plug-ins in.


class Plugin:
    """What every kind of plug-in may declare."""

    Settings: ClassVar[type[Section] | None] = None  # Its own keys. They get a panel, and work in files and sweeps.
    settings_key: ClassVar[str] = ""  # Their table's name. Empty: the plug-in's, with _ for each -.
    rank: ClassVar[int] = 1000  # Its place in a list of choices. Equal ranks go by name.


Kind = TypeVar("Kind", bound=Plugin)


@cache
def _installed() -> Any:
    return entry_points()  # Once for all groups, since it reads every installed package.


def _is_bundled(entry: EntryPoint) -> bool:
    return entry.dist is not None and entry.dist.name == "farhand"


class Plugins(Mapping[str, type[Kind]], Generic[Kind]):
    """One group's classes by name. One that cannot be loaded is left out, and choosing it gives the cause."""

    def __init__(
        self, group: str, base: type[Kind], noun: str, vet: Callable[[type[Kind], list[type[Kind]]], None] | None = None
    ) -> None:
        """`vet` raises an error for a third party's class whose declarations cannot be used beside those so far."""
        self._vet = vet
        self._group = group
        self._base = base
        self._noun = noun
        self._faults: dict[str, str] = {}
        self._bundled: set[str] = set()

    @cached_property
    def _classes(self) -> dict[str, type[Kind]]:
        classes: dict[str, type[Kind]] = {}
        entries = sorted(_installed().select(group=self._group), key=lambda entry: not _is_bundled(entry))
        for entry in entries:
            if _is_bundled(entry):
                self._bundled.add(entry.name)
                classes[entry.name] = entry.load()
            elif entry.name in classes or entry.name in self._faults:
                # Whichever ran, a recording would name the other too.
                self._faults[entry.name] = f"it is installed twice; uninstall {entry.value}"
            else:
                try:
                    classes[entry.name] = self._checked(entry.load(), list(classes.values()))
                except Exception as error:  # Someone else's code must not keep Farhand from starting.
                    self._faults[entry.name] = f"{entry.value} cannot be loaded: {type(error).__name__}: {error}"
        return dict(sorted(classes.items(), key=lambda item: (item[1].rank, item[0])))

    def _checked(self, loaded: Any, others: list[type[Kind]]) -> type[Kind]:
        if not (isinstance(loaded, type) and issubclass(loaded, self._base)):
            raise TypeError(f"it is no subclass of farhand.{self._base.__name__}")
        if loaded.Settings is not None:
            loaded.Settings()  # Every key needs a default.
        if self._vet:
            self._vet(loaded, others)
        return loaded

    def __getitem__(self, name: str) -> type[Kind]:
        return self._classes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    def check(self, name: str) -> str:
        """For a validator: the name, or a ValueError that says why it cannot be chosen."""
        known = name in self._classes
        if name in self._faults:
            raise ValueError(f"{self._noun} {name!r}: {self._faults[name]}")
        if not known:
            raise ValueError(unknown(self._noun, name, self))
        return name

    def find(self, name: str) -> type[Kind]:
        """The class of this name. Raises InputError, with the cause, if it cannot be chosen."""
        try:
            return self[self.check(name)]
        except ValueError as error:
            raise InputError(str(error)) from error

    def settings_key(self, name: str) -> str:
        """The name of the table that holds this plug-in's settings."""
        return self[name].settings_key or name.replace("-", "_")

    def settings_of(self, name: str, section: Section) -> Any:
        """A plug-in's own table in `section`, or None if it has none."""
        return getattr(section, self.settings_key(name)) if self[name].Settings else None

    def extend(self, base: type[Section], selector: str, title: str, after: Mapping[str, Any] | None = None) -> Any:
        """`base` with a table for each plug-in's settings, shown while the key `selector` names that plug-in.

        A third party's table is left out of what is stored while it is neither chosen nor changed. So installing
        a plug-in changes nobody's files, and they open where it is not installed.

        `after` has more fields, which follow the tables.
        """
        after = after or {}
        fields: dict[str, Any] = {}
        optional: dict[str, str] = {}
        for name, plugin in self.items():
            key = self.settings_key(name)
            if plugin.Settings is None:
                continue
            if key in (*fields, *after, *base.model_fields) or hasattr(base, key) or not key.isidentifier():
                self._faults[name] = f"its settings cannot be called {key!r}; give it another settings_key"
                continue
            fields[key] = (plugin.Settings, subsection(plugin.Settings, title.format(name), when=(selector, name)))
            if name not in self._bundled:
                optional[key] = name

        def stored(self: Section, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
            """pydantic insists on the name `self`."""
            values = dump(self)
            if info.context == EVERY_TABLE:
                return values
            for key, name in optional.items():
                table = getattr(self, key)
                if getattr(self, selector) != name and table == type(table)():
                    values.pop(key, None)
            return values

        serializers = {"_stored": model_serializer(mode="wrap")(stored)} if optional else {}
        name = base.__name__.strip("_")
        return create_model(
            name, __base__=base, __module__=base.__module__, __validators__=serializers, **fields, **after
        )
