"""The built-in rules, for people to look up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import dedent

from acoviz.display import views
from acoviz.errors import AcovizError
from acoviz.hazards.engine.choosing import built_in
from acoviz.hazards.engine.rule import Rule
from acoviz.ir import Program
from acoviz.isa.targets import TARGETS, TYPICAL_TARGET, Generation, Target, find_target


@dataclass(frozen=True, repr=False)
class CatalogueEntry:
    name: str
    generations: str
    """In words: `GFX11, GFX11.5; wave64`."""
    trigger: str
    mitigation: str
    caution: str
    source: str
    rule: type[Rule]
    target: Target
    """The example's."""

    @property
    def example(self) -> Program:
        """A few lines that have the hazard, for `acoviz.run` or `acoviz.check`."""
        from acoviz.syntax.loading import parse

        wave_size = min(size for size in self.rule.wave_sizes if size in self.target.has.wave_sizes)
        text = dedent(self.rule.example).strip("\n") + "\n"
        program = parse(text, target=self.target.name, wave_size=wave_size)
        return replace(program, name="example", xnack=self.rule.example_xnack)

    @property
    def runs_in(self) -> str:
        places = {
            "insert_NOPs": self.rule.in_pass,
            "strict check" if self.rule.strict else "check": self.rule.in_checker,
        }
        return " and ".join(place for place, runs in places.items() if runs)

    def __repr__(self) -> str:
        return repr(views().rule_card(self))

    def _repr_html_(self) -> str:
        return str(views().rule_card(self)._repr_html_())


@dataclass(frozen=True, repr=False)
class Catalogue:
    """Entries in the order in which their repairs stand. Index it by name or by number."""

    entries: Sequence[CatalogueEntry]
    target: Target | None

    def __iter__(self) -> Iterator[CatalogueEntry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, name: object) -> bool:
        return any(name in (entry.name, entry) for entry in self.entries)

    def __getitem__(self, key: str | int) -> CatalogueEntry:
        if isinstance(key, int):
            return self.entries[key]
        for entry in self.entries:
            if entry.name == key:
                return entry
        names = ", ".join(entry.name for entry in self.entries)
        raise AcovizError(f"{self.target or 'acoviz'} has no rule {key!r}", hint=f"It has {names}.")

    def __repr__(self) -> str:
        return repr(views().rule_table(self))

    def _repr_html_(self) -> str:
        return str(views().rule_table(self)._repr_html_())


def catalogue(target: str | Target | None = None) -> Catalogue:
    """The built-in rules for a GPU, or all of them."""
    wanted = None if target is None else find_target(target)
    rules = [type(rule) for rule in built_in().values() if wanted is None or rule.affects(wanted)]
    return Catalogue(tuple(_entry(rule, wanted) for rule in rules), wanted)


def _entry(rule: type[Rule], wanted: Target | None) -> CatalogueEntry:
    affected = [target for target in TARGETS if rule.affects(target)]
    typical = [target for target in affected if target.name in TYPICAL_TARGET.values()]
    target = find_target(rule.example_target) if rule.example_target else wanted or (typical or affected)[0]
    generations = _name_targets(affected) + (f"; wave{min(rule.wave_sizes)}" if len(rule.wave_sizes) == 1 else "")
    return CatalogueEntry(
        rule.name, generations, rule.trigger, rule.mitigation, rule.caution, rule.source, rule, target
    )


def _name_targets(affected: Sequence[Target]) -> str:
    """Runs of whole generations, then single chips: `GFX6 to GFX9`, `gfx90a, gfx942`."""
    whole = [g for g in Generation if all(target in affected for target in TARGETS if target.generation == g)]
    runs = [list(run) for inside, run in groupby(Generation, whole.__contains__) if inside]
    names = [f"{run[0]!s} to {run[-1]!s}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return ", ".join(names + [target.name for target in affected if target.generation not in whole])
