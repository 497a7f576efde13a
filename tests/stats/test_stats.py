"""Group statistics, against SciPy and MNE."""

import mne
import numpy as np
import pytest
from group_tables import REGIONS, study
from helpers import coupled
from scipy import stats

import mne_gpccm as gp


def test_the_group_test_equals_mnes_permutation_test():
    table = study(effect=0.05)
    ours = gp.stats.group_direction(table)
    t, p, _ = mne.stats.permutation_t_test(table.direction.to_numpy().reshape(12, -1), "all")
    np.testing.assert_allclose(ours.t, t)
    np.testing.assert_allclose(ours.p_corrected, p, atol=0.02)


def test_exactly_the_link_is_found_though_people_lack_channels():
    table = study(1).query("subject > 1 or target != 'S1_D1 hbo'")
    found = gp.stats.group_direction(table).query("verdict != 'none'")
    columns = ["condition", "target", "band", "n_subjects", "verdict"]
    assert found[columns].to_numpy().tolist() == [["task", "S1_D1 hbo", "alpha", 10, "forward"]]
    contrast = gp.stats.contrast_conditions(study(effect=0.6), "rest", "task", regions=REGIONS)
    (row,) = contrast[contrast.significant].itertuples()
    assert (row.target, row.band, row.difference) == (
        "left hbo",
        "alpha",
        pytest.approx(-0.3, abs=0.05),
    )


def test_null_studies_seldom_show_a_finding():
    tests = (gp.stats.group_direction(study(seed, 0), n_permutations=499) for seed in range(60))
    assert np.mean([(table.verdict != "none").any() for table in tests]) <= 0.1


def test_too_few_people_and_the_untestable_get_no_verdict():
    few = gp.stats.group_direction(study().query("subject < 5 or band != 'alpha'"))
    assert list(few.verdict == "not computed") == list(few.band == "alpha")
    assert set(gp.stats.group_direction(study(method="gpccm_2021")).verdict) == {"not tested"}
    with pytest.raises(ValueError, match="subjects must be at least 6"):
        gp.stats.group_direction(study(people=5))


@pytest.mark.parametrize(("only", "people"), [(False, 12), (True, 8)])
def test_bands_are_compared_as_scipy_does(only, people):
    table = study().query("condition == 'task' and target == 'S1_D1 hbo'")
    ours = gp.stats.compare_bands(table, value="forward", significant_only=only)
    theta, alpha, beta = table.forward.to_numpy().reshape(12, 3)[:people].T
    p = [stats.wilcoxon(*two).pvalue for two in ((theta, alpha), (theta, beta), (alpha, beta))]
    np.testing.assert_allclose(ours.p_value, p)
    np.testing.assert_allclose(ours.p_corrected, [3 * p[0], p[1], 3 * p[0]])
    assert list(ours.significant) == [True, False, True]


def test_results_serve_by_subject_or_as_a_list():
    results = [gp.directed_connectivity(coupled(seed), ([0, 1], [1, 0])) for seed in range(8)]
    for given in (results, dict(zip("abcdefgh", results))):
        table = gp.stats.group_direction(given)
        assert table[["seed", "verdict"]].to_numpy().tolist() == [
            ["0", "forward"],
            ["1", "reverse"],
        ]
    with pytest.raises(ValueError, match="by subject"):
        gp.stats.group_direction(results[0])
