"""The script that fits `gradable`."""

import cv2
import numpy as np
import pytest
import skimage.data
from numpy.random import RandomState

from retina_monai.imaging.gradability import CAUSES, judge
from retina_monai.imaging.signs import Signs
from scripts.gradable.damage import DAMAGE
from scripts.gradable.examples import Example, Examples
from scripts.gradable.fitting import fit
from scripts.gradable.others import OTHERS


def test_every_cause_is_taught_by_a_change_that_makes_a_photograph():
    rgb = cv2.resize(skimage.data.retina(), (800, 800))
    changes = [*((damage.cause, damage.apply) for damage in DAMAGE), *OTHERS.items()]
    assert {cause for cause, _ in changes} == CAUSES.keys()
    for _, change in changes:
        changed = change(rgb, RandomState(0))
        assert (changed.dtype, changed.shape[2]) == (np.uint8, 3) and not np.array_equal(changed, rgb)


def test_the_fit_finds_the_chance_that_a_copy_is_right_and_its_cause():
    random = np.random.default_rng(0)

    def signs(level):
        return Signs(*(np.float32(level + 0.01 * random.normal(size=shape)) for shape in ((5, 3), 2)))

    # None moves at the first level, a quarter do at the second, and all at the third.
    examples = [
        Example(signs(level), "", ("dark",), float(n % 4 < moving))
        for n in range(40)
        for level, moving in enumerate((0, 1, 4))
    ]
    weights = fit(examples, steps=200)
    found = [judge(signs(level), weights) for level in range(3)]
    assert [one.gradable for one in found] == pytest.approx([1, 0.75, 0], abs=0.1)
    assert found[2].cause == "dark"


def test_examples_are_repeatable_and_labelled_by_what_moved(real_data):
    source = Examples(real_data)
    good, *damaged = source.damaged(0)
    assert good.moved == 0 < min(example.moved for example in damaged)
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(source.copies(0), source.copies(0), strict=True))
