"""Simulated groups hold what they were asked to."""

import numpy as np
import pytest
from scipy import stats

from mne_gpccm.simulation import Covariate, simulate_group, simulate_neurovascular

SHORT = {"duration": 60, "eeg_rate": 100}


def test_a_plain_group_is_people_of_varying_gain():
    name, eeg, nirs, _ = list(simulate_group(2, rng=3, **SHORT))[1]
    generator = np.random.default_rng(3).spawn(2)[1]
    _, expected, _ = simulate_neurovascular(
        gain=generator.lognormal(0, 0.25), rng=generator, **SHORT
    )
    assert (name, len(eeg.info["bads"])) == ("sub-02", 2)
    np.testing.assert_array_equal(nirs.get_data(), expected.get_data())


def test_participants_have_their_gains_and_covariates():
    people = simulate_group(
        {"a": 2000, "b": 1000},
        groups={"a": {}, "b": {"gain": 0.5}},
        covariates={"age": Covariate({"a": 40, "b": 70}, 10, slope=0.01)},
    ).participants
    assert list(people.groupby("group").age.mean()) == pytest.approx([40, 70], abs=1)
    a = people.query("group == 'a'")
    assert stats.linregress(a.age, a.true_gain).slope == pytest.approx(0.01, abs=0.002)
    rest = people.true_gain - 0.01 * (people.age - 50)
    assert list(rest.groupby(people.group).median()) == pytest.approx([1, 0.5], rel=0.04)


def haemoglobin(gain, noise=1, factor=1):
    cohort = simulate_group(
        1, groups={"a": {"gain": gain, "nirs_noise": noise}}, sessions={"x": {"a": factor}}, **SHORT
    )
    name, _, nirs, _ = next(cohort)
    assert name == ("sub-01", "x")
    return 1e6 * nirs.get_data()


def test_noise_scales_the_background_and_a_session_the_response():
    background = haemoglobin(0)
    response = haemoglobin(1) - background
    np.testing.assert_allclose(haemoglobin(1, 2, 3), 2 * background + 3 * response, atol=1e-9)


def test_values_by_group_must_name_the_groups():
    with pytest.raises(ValueError, match="the groups are"):
        simulate_group(groups={"a": {}, "b": {}}, sessions={"after": {"a": 2}})
