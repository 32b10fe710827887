"""Puts one small fault at a time into a copy of the tree, and counts how many the tests catch."""

import argparse
import difflib
import json
import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.mutation import running
from tests.mutation.sampling import sample

HERE = Path(__file__).parent
SETTINGS = tomllib.loads((HERE / "settings.toml").read_text())
EQUIVALENT = tomllib.loads((HERE / "equivalent.toml").read_text())
SET_ASIDE = ".original"


class Bench:
    """A copy of the tree, with what its tests reach and the verdicts so far. A folder that has these is resumed."""

    def __init__(self, folder, tests, packages):
        self.copy, self.verdicts_file = folder / "tree", folder / "verdicts.json"
        survey_file = folder / "survey.json"
        if not survey_file.exists():
            unwanted = shutil.ignore_patterns(".*", "node_modules", "__pycache__", folder.name)
            shutil.copytree(HERE.parents[1], self.copy, ignore=unwanted, dirs_exist_ok=True)
            survey_file.write_text(json.dumps(running.inside(self.copy, running.survey, tests, packages)))
        survey = json.loads(survey_file.read_text())
        self.seconds, self.lines = survey["seconds"], survey["lines"]
        self.verdicts = json.loads(self.verdicts_file.read_text()) if self.verdicts_file.exists() else {}
        self.trusted_files = set()
        self.restore()  # a run that was killed leaves its mutant in place

    def plan_for(self, mutant):
        """By test file, the tests that reach the line, with their seconds. Quick files come first.

        A line that runs once, on import or behind a cache, shows few of its tests. So those of its whole file follow.
        """
        seconds, lines = self.seconds, self.lines.get(mutant.file, {})
        names = list(seconds)
        reaching = {names[place] for place in lines.get(str(mutant.line), ())}
        nearby = {names[place] for places in lines.values() for place in places} or set(names)
        own_folder = f"tests/{Path(mutant.file).parts[1]}/"
        plan = []
        for tests in reaching, nearby - reaching:
            by_file = {}
            for test in sorted(tests, key=seconds.get):
                by_file.setdefault(test.partition("::")[0], {})[test] = seconds[test]
            plan += sorted(by_file.items(), key=lambda row: (own_folder not in row[0], sum(row[1].values())))
        return plan

    def run(self, plan):
        return running.inside(self.copy, running.first_failure, plan, SETTINGS["seconds_per_mutant"])

    def catcher_of(self, mutant):
        """The test that fails with the mutant in place, or None."""
        if mutant.key not in self.verdicts:
            path = self.copy / mutant.file
            changed = mutant.applied_to(path.read_text())
            path.rename(path.with_suffix(SET_ASIDE))
            path.write_text(changed)
            test = self.run(self.plan_for(mutant))
            self.restore()
            self.require_innocent(test)
            self.verdicts[mutant.key] = test
            self.verdicts_file.write_text(json.dumps(self.verdicts, indent=0))
        return self.verdicts[mutant.key]

    def restore(self):
        for original in self.copy.glob(f"acoviz/**/*{SET_ASIDE}"):
            original.replace(original.with_suffix(".py"))

    def require_innocent(self, test):
        """A test that fails here without a mutant would seem to catch them all. One from each file is tried."""
        if test in self.seconds and (file := test.partition("::")[0]) not in self.trusted_files:
            if self.run([(file, {test: self.seconds[test]})]):
                sys.exit(f"{test} fails alone, without a mutant")
            self.trusted_files.add(file)

    def changed_lines(self, mutant):
        source = (self.copy / mutant.file).read_text()
        diff = difflib.unified_diff(source.split("\n"), mutant.applied_to(source).split("\n"), n=0, lineterm="")
        return [f"{line[0]} {line[1:].strip()}" for line in list(diff)[3:]]


def score(package, bench, seed, count):
    """Prints the survivors. Returns how many were caught, and how many change behaviour."""
    mutants, population = sample(bench.copy, package, SETTINGS["operators"], seed, count)
    caught = equivalent = 0
    for mutant in mutants:
        if bench.catcher_of(mutant):
            caught += 1
        elif mutant.key in EQUIVALENT:
            equivalent += 1
        else:
            heading = f"{mutant.key} survives at {mutant.file}:{mutant.line}"
            print(heading, *bench.changed_lines(mutant), sep="\n    ", flush=True)
    print(f"{package}: {len(mutants)} of {population} mutants, {caught} caught, {equivalent} equivalent", flush=True)
    return caught, len(mutants) - equivalent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=SETTINGS["packages"])
    parser.add_argument("--seed", type=int, default=SETTINGS["seed"])
    parser.add_argument("--count", type=int, default=SETTINGS["mutants_per_package"], help="mutants in each package")
    parser.add_argument("--tests", nargs="+", default=SETTINGS["tests"], help="folders and files under tests/")
    parser.add_argument("--keep", type=Path, help="a folder to work in; a second run goes on with the copy in it")
    options = parser.parse_args()
    os.nice(5)
    with tempfile.TemporaryDirectory() as scratch:
        tests = [f"tests/{name}" for name in options.tests]
        bench = Bench(Path(options.keep or scratch).resolve(), tests, options.packages)
        print(f"{len(bench.seconds)} tests pass without a mutant", flush=True)
        scores = [score(package, bench, options.seed, options.count) for package in options.packages]
    count, total = map(sum, zip(*scores, strict=True))
    print(f"caught {count} of {total} that change behaviour: {count / total:.1%} (floor {SETTINGS['floor']:.0%})")
    return count < SETTINGS["floor"] * total


if __name__ == "__main__":
    sys.exit(main())
