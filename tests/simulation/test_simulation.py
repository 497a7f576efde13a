"""Each simulator against something independent of it."""

import mne
import numpy as np
import pytest
from scipy import integrate, signal

import mne_gpccm as gp
from mne_gpccm import simulation as sim
from mne_gpccm.simulation import physiology

SYSTEMS = [sim.logistic_maps, sim.lorenz_rossler, sim.rl_circuit, sim.phase_oscillators]


@pytest.mark.parametrize("system", SYSTEMS)
def test_realisations_are_seeded_and_convertible(system):
    one, more, other = (
        system(n_times=50, n_realisations=n, rng=s) for n, s in ((1, 1), (3, 1), (1, 2))
    )
    np.testing.assert_array_equal(one.data[0], more.data[0])
    assert not np.array_equal(one.data, other.data)
    assert not np.array_equal(more.data[0], more.data[1])
    np.testing.assert_array_equal(more.to_epochs().get_data(), more.data)
    np.testing.assert_array_equal(more.to_raw(2).get_data(), more.data[2])


def test_logistic_maps_have_their_exponent_period_and_coupling():
    x, y = sim.logistic_maps((0, 0), rates=(4, 3.55), n_times=20_000).data[0]
    assert np.log(np.abs(4 - 8 * x)).mean() == pytest.approx(np.log(2), abs=0.01)
    assert len(np.unique(y.round(6))) == 8
    x, y = sim.logistic_maps((0.1, 0.02)).data[0]
    terms = np.c_[np.ones(2999), x[:-1], y[:-1]]
    rates = np.linalg.lstsq(terms, np.c_[x[1:] / x[:-1], y[1:] / y[:-1]])[0].T
    np.testing.assert_allclose(rates, [[3.8, -3.8, -0.02], [3.55, -0.1, -3.55]])


@pytest.mark.parametrize(("driver", "a", "b"), [("rossler", 0.4, 0), ("lorenz", 0, 0.05)])
def test_attractors_follow_scipys_integrator(driver, a, b):
    def slope(_, s):
        lorenz = [
            10 * (s[1] - s[0]) + a * s[0] * (s[3] - 1),
            s[0] * (28 - s[2]) - s[1],
            s[0] * s[1] - 8 / 3 * s[2],
        ]
        first = -0.985 * s[4] - s[5] + b * s[3] * (s[0] - 1)
        return [*lorenz, first, 0.985 * s[3] + 0.15 * s[4], 0.2 + s[5] * (s[3] - 10)]

    ours = sim.lorenz_rossler(driver=driver, diffusion=(0, 0), dt=1e-5, n_times=5).data[0]
    exact = integrate.solve_ivp(slope, (0, 0.4), ours[:, 0], t_eval=np.arange(5) / 10, rtol=1e-9).y
    np.testing.assert_allclose(ours, exact, atol=0.03)


@pytest.mark.parametrize("growing", [False, True])
def test_diffusion_has_its_size(growing):
    made = sim.lorenz_rossler(0, diffusion=(0, 0.01), growing=growing, sfreq=1000, n_times=5000)
    y1, y2 = made.data[0, 3:5]
    kicks = np.diff(y2) - 0.001 * (0.985 * y1 + 0.15 * y2)[:-1]
    scale = np.arange(4999) / 1000 if growing else np.ones(4999)
    assert np.std(kicks[1:] / scale[1:]) == pytest.approx(0.01 * 0.001**0.5, rel=0.04)


def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="diverged"):
        sim.lorenz_rossler(0.5, driver="lorenz")
    with pytest.raises(ValueError, match="diverged"):
        sim.logistic_maps((20, 0))


def test_the_circuit_has_its_analytic_current_and_variance():
    times = np.arange(3000) * 0.01
    exact = np.imag(np.exp(5j * times) / (1000 + 1000j))
    np.testing.assert_allclose(sim.rl_circuit(0).data[0, 1], exact, atol=0.04 * exact.max())
    noisy = sim.rl_circuit(0.01, n_realisations=50).data[:, 1]
    assert np.var(noisy - exact) == pytest.approx(0.01**2 * 200 / 2000, rel=0.06)


def test_phases_diffuse_and_lock_as_theory_says():
    steps = np.diff(sim.phase_oscillators(0, n_times=20_000).data[0]) * 7 / np.pi
    assert steps.mean(axis=1) == pytest.approx([1.1, 0.9], abs=0.01)
    assert steps.var(axis=1) == pytest.approx([0.04 * 7 / np.pi] * 2, rel=0.04)
    driver, driven = sim.phase_oscillators(0.4, noise=0).data[0]
    assert np.sin(driver[-1] - driven[-1]) == pytest.approx(0.2 / 0.4)


def test_the_balloon_has_its_steady_state_and_follows_scipys_integrator():
    def slope(_, state):
        s, f, v, q = state
        outflow, extracted = v ** (1 / 0.32), f * (1 - 0.66 ** (1 / f)) / 0.34
        return [
            0.1 - 0.65 * s - 0.41 * (f - 1),
            s,
            (f - outflow) / 0.98,
            (extracted - outflow * q / v) / 0.98,
        ]

    hbo, hbr = sim.balloon_response(np.full(600, 0.1), 10)
    assert 1 + hbo[-1] + hbr[-1] == pytest.approx((1 + 0.1 / 0.41) ** 0.32)
    _, _, v, q = integrate.solve_ivp(
        slope, (0, 60), [0, 1, 1, 1], t_eval=np.arange(600) / 10, rtol=1e-8
    ).y
    np.testing.assert_allclose([hbo + hbr, hbr / 0.35], [v - 1, q - 1], atol=0.002)


def test_the_linear_response_peaks_on_time_and_settles_at_one():
    assert sim.linear_response(signal.unit_impulse(400), 10, peak=6)[0].argmax() == pytest.approx(
        60, abs=1
    )
    assert sim.linear_response(np.ones(500), 10)[:, -1] == pytest.approx([1, -1 / 3])


def test_rhythms_have_unit_variance_within_their_band():
    x = physiology.rhythm((100_000,), 200, 9, 12, np.random.default_rng(0))
    freqs, power = signal.periodogram(x, 200)
    assert x.var() == pytest.approx(1, abs=0.08)
    assert power[(freqs < 8.9) | (freqs > 12.1)].sum() < 1e-6 * power.sum()


def test_mne_recovers_the_simulated_haemoglobin_from_the_light():
    light, molar = (sim.simulate_neurovascular(duration=60, intensity=i)[1] for i in (True, False))
    found = mne.preprocessing.nirs.beer_lambert_law(mne.preprocessing.nirs.optical_density(light))
    np.testing.assert_allclose(np.diff(found.get_data()), np.diff(molar.get_data()), atol=2e-9)


def test_the_simulated_clock_is_the_one_that_alignment_finds():
    eeg, nirs, _ = sim.simulate_neurovascular(nuisance=sim.EVERY_NUISANCE, eeg_rate=100)
    settings = gp.neurovascular_signals(eeg, nirs).settings
    assert settings["alignment"][0]["offset"] == pytest.approx(11.7, abs=0.07)
    assert settings["alignment"][0]["drift"] == pytest.approx(1e-3, abs=2e-4)
    assert len(settings["short_channels"]) == 4


def test_gain_is_the_driven_parts_size():
    linked, plain = (
        sim.simulate_neurovascular(gain=g, eeg_rate=100)[1].get_data("hbo") for g in (2, 0)
    )
    np.testing.assert_allclose(
        np.std(linked - plain, axis=1) / 5e-7, [0] * 4 + [2] * 2 + [0] * 6, atol=0.15
    )
