"""Rates from samples."""

import numpy as np
import pytest

from robosim.validation.motion.rates import first_derivative

TIME = np.arange(8) * 1e-3


def test_a_kink_near_an_end_is_no_steeper_than_its_sides():
    ramp = np.minimum(np.pi * 500 * TIME, np.e)

    assert first_derivative(TIME, ramp).max() == pytest.approx(np.pi * 500)
    assert first_derivative(TIME, ramp[::-1]).min() == pytest.approx(-np.pi * 500)


def test_a_parabola_is_exact_between_the_ends():
    assert first_derivative(TIME, np.pi * 1e3 * TIME**2)[1:-1] == pytest.approx(2e3 * np.pi * TIME[1:-1])
