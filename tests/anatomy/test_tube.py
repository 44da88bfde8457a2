import numpy as np
from numpy.testing import assert_allclose

from tractwise.anatomy import tube, two_vowels


def test_a_hard_uniform_tube_resonates_at_odd_quarter_wavelengths():
    assert_allclose(tube.formants([5.0] * 7, 2.5, 4, lossy=False), [500, 1500, 2500, 3500], atol=0.01)


def test_two_hard_tubes_meet_their_closed_form():
    k = 2 * np.pi * tube.formants([1.0, 7.0], [9.0, 8.0], lossy=False).real / tube.SOUND_SPEED
    assert_allclose(np.tan(9 * k) * np.tan(8 * k), 7, rtol=1e-4)


def test_losses_and_radiation_move_and_widen_the_formants():
    roots = tube.formants([5.0], [17.5])
    assert_allclose(roots.real, [500, 1411, 2354], atol=1)
    assert (roots.imag > 10).all()


def test_the_reference_vowels():
    assert_allclose(two_vowels.forward([1, 1]), [780, 1117, 2746, 290, 2462, 3137], atol=1)
