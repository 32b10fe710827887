"""A program that follows the manual of the release keeps working: each name, argument, default and flag in it."""

import json
from pathlib import Path

import pytest

from tests.project.surface import surface

RELEASED = json.loads(Path(__file__).with_name("released-surface.json").read_text())


def accepts_the_same_calls(old, new):
    def by_position(described):
        return [each for each in described if not each.startswith("*")]

    def same(before, now):
        name, _, default = before.removeprefix("*, ").partition("=")
        other, _, other_default = now.removeprefix("*, ").partition("=")
        return name == other and (default in ("", other_default) or other_default == "None")  # None: chosen to fit

    kept = all(any(same(each, other) for other in new) for each in old if not each.startswith("**"))
    in_order = len(by_position(old)) <= len(by_position(new)) and all(map(same, by_position(old), by_position(new)))
    added = [each for each in new if not any(same(before, each) for before in old)]
    takes_keywords = any(each.startswith("**") for each in new) or not any(each.startswith("**") for each in old)
    optional = all("=" in each or (each.startswith("*") and not each.startswith("*, ")) for each in added)
    return kept and in_order and takes_keywords and optional


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (["a", "b=1", "*, c=None"], True),
        (["a", "b=1", "c=None", "*, d=0", "**more"], True),
        (["a", "*, b=1", "*, c=None"], False),
        (["a", "b=2", "*, c=None"], False),
        (["b=1", "a", "*, c=None"], False),
        (["a", "b=1"], False),
        (["a", "b=1", "*, c=None", "*, d"], False),
    ],
)
def test_what_counts_as_a_break(new, accepted):
    assert accepts_the_same_calls(["a", "b=1", "*, c=None"], new) == accepted


def test_nothing_that_the_manual_showed_is_gone_or_called_another_way():
    today = surface()
    assert not sorted(RELEASED.keys() - today.keys())
    changed = {name: (old, today[name]) for name, old in RELEASED.items() if old and today[name] != old}
    assert not {name: pair for name, pair in changed.items() if not (pair[1] and accepts_the_same_calls(*pair))}
