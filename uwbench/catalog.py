"""Finding the records (methods, metrics, data sets) that the modules of a package declare."""

import pkgutil
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from typing import Generic, Protocol, TypeVar

from uwbench.errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...


Record = TypeVar("Record", bound=Named)


@dataclass(frozen=True)
class Catalog(Generic[Record]):
    """The module-level instances of `kind` in `package`. Modules named `_*` hold shared code and are skipped."""

    package: str
    kind: type[Record]
    noun: str

    def all(self) -> list[Record]:
        records = {record.name: record for module in self.modules() for record in self._declared_in(module)}
        return [records[name] for name in sorted(records)]

    def get(self, name: str) -> Record | None:
        """The record of that name. Its likeliest module is tried first, so one look-up imports little."""
        likely = name.replace("-", "_")
        modules = sorted(self.modules(), key=lambda module: not likely.startswith(module))
        return next((r for module in modules for r in self._declared_in(module) if r.name == name), None)

    def find(self, name: "str | Record") -> Record:
        """Like `get`, but a caller's own record passes through and an unknown name is an error."""
        record = name if isinstance(name, self.kind) else self.get(str(name))
        if record is None:
            names = [record.name for record in self.all()]
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(str(name).lower(), names, n=1))
            raise InputError(f"Unknown {self.noun} {name!r}.{hint} Choose from: {', '.join(names)}")
        return record

    def modules(self) -> list[str]:
        found = pkgutil.iter_modules(import_module(self.package).__path__)
        return [module.name for module in found if not module.name.startswith(("_", "."))]

    def _declared_in(self, module: str) -> list[Record]:
        values = vars(import_module(f"{self.package}.{module}")).values()
        return [value for value in values if isinstance(value, self.kind)]
