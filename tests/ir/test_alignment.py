import random

import pytest

from acoviz import alignment
from acoviz.alignment import differences, stretches


def most_in_common(left, right):
    row = [0] * (len(right) + 1)
    for item in left:
        above, row = row, [0]
        for place, other in enumerate(right):
            row.append(above[place] + 1 if item == other else max(above[place + 1], row[place]))
    return row[-1]


@pytest.mark.parametrize("window", [1, 7, 8000])
def test_stretches_tile_both_sides_and_keep_the_most(window, monkeypatch):
    monkeypatch.setattr(alignment, "_WINDOW", window)
    dice = random.Random(window)
    for _ in range(300):
        left, right = (dice.choices("abc", k=dice.randrange(30)) for _ in range(2))
        parts = list(stretches(left, right))
        assert [n for part, _ in parts for n in part.left] == list(range(len(left)))
        assert [n for part, _ in parts for n in part.right] == list(range(len(right)))
        kept = [pair for part, is_equal in parts if is_equal for pair in zip(*part, strict=True)]
        assert all(left[i] == right[j] for i, j in kept)
        assert window < 30 or len(kept) == most_in_common(left, right)


def test_a_changed_item_stays_across_from_what_it_became_in_repeated_code():
    found = list(differences(["load", "wait 0", "use"] * 6000, ["load", "wait 1", "use"] * 6000))
    assert found == [(range(n, n + 1),) * 2 for n in range(1, 18000, 3)]
