import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from fsbench.harness.measure.elo import compute_elo_ratings
from fsbench.harness.measure.friedman import find_cliques, run_friedman_test
from fsbench.harness.measure.paired import (
    apply_holm_correction,
    compute_min_datasets,
    run_corrected_t_test,
    run_wilcoxon_test,
)

# Demsar (2006), Table 6. The .01 breaks a printed tie as the paper does.
TABLE = """
    763 768 771 798 | 599 591 590 569 | 954 971 968 967 | 628 661 654 657 |
    882 888 886 898 | 936 931 916 931 | 661 668 609 685 | 583 583 563 625 | 775 838 866 875 |
    1000 1000 1000 1000 | 940 962 965 962 | 619 666 614 669 | 972 981 975.01 975 |
    957 978 946 970
"""
DEMSAR = pd.DataFrame([row.split() for row in TABLE.split("|")], columns=list("abcd")).astype(float)


def test_demsars_example():
    test = run_friedman_test(DEMSAR)
    expected = {"a": 3.143, "b": 2.0, "c": 2.893, "d": 1.964}
    assert test.mean_ranks == pytest.approx(expected, abs=5e-4)
    assert (test.chi_square, test.f) == pytest.approx((9.2786, 3.6863), abs=5e-5)
    assert test.p == pytest.approx(stats.f.sf(3.6863, 3, 39), rel=1e-3)
    assert test.critical_difference == pytest.approx(1.2536, abs=1e-4)
    assert run_wilcoxon_test(DEMSAR.a - DEMSAR.b).statistic == 12


def test_friedman_leaves_out_and_names_methods_with_skips():
    test = run_friedman_test(DEMSAR.assign(e=DEMSAR.a[:5]))
    assert test.left_out == ("e",)
    assert test.f == run_friedman_test(DEMSAR).f


def test_two_datasets_that_agree_prove_nothing():
    assert run_friedman_test(
        pd.DataFrame({"a": [3, 3], "b": [2, 2], "c": [1, 1]})
    ).p == pytest.approx(1 / 6)
    assert run_friedman_test(DEMSAR[:1]) is None


def test_cliques_are_the_longest_runs_within_the_distance():
    assert find_cliques([1, 1.5, 2, 2.8, 5], 1) == [(0, 2), (2, 3)]


def test_nadeau_and_bengios_example():
    differences = [0.02, 0.01, 0.03, 0, 0.04]
    test = run_corrected_t_test(differences, 1 / 4)
    assert (test.statistic, test.p) == pytest.approx((1.885618, 0.132419), abs=1e-6)
    assert run_corrected_t_test(differences, 0).p == pytest.approx(
        stats.ttest_1samp(differences, 0).pvalue
    )


@pytest.mark.parametrize("differences", [[0, 0, 0], [0.3]])
def test_no_difference_or_one_fold_is_no_evidence(differences):
    assert run_corrected_t_test(differences, 1 / 4).p == run_wilcoxon_test(differences).p == 1


@pytest.mark.parametrize("differences", [[0.1] * 5, [0.3 - 0.2, 0.1, 0.1, 0.8 - 0.7, 0.1]])
def test_folds_that_agree_exactly_get_the_sign_tests_p(differences):
    assert run_corrected_t_test(differences, 1 / 4).p == stats.binomtest(5, 5).pvalue == 0.0625
    below = run_corrected_t_test(-np.array(differences), 1 / 4)
    assert (below.p_above, below.p_below) == (1, 1 / 32)


@pytest.mark.parametrize("seed", range(6))
def test_wilcoxon_equals_scipys_exact_tests(seed):
    rng = np.random.default_rng(seed)
    distinct, tied = rng.normal(0.3, size=40), rng.integers(-2, 4, size=7)
    assert run_wilcoxon_test(distinct).p == pytest.approx(
        stats.wilcoxon(distinct, method="exact").pvalue
    )
    expected = stats.wilcoxon(tied, zero_method="zsplit", alternative="greater")
    assert run_wilcoxon_test(tied).p_above == pytest.approx(expected.pvalue)


def test_holm_steps_down_and_keeps_the_order():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx(
        [0.09, 0.04, 0.09, 0.025, 0.9]
    )


@pytest.mark.parametrize(("comparisons", "needed"), [(1, 6), (25, 10), (26, 11), (190, 13)])
def test_datasets_needed_is_where_a_clean_sweep_first_counts(comparisons, needed):
    assert compute_min_datasets(comparisons) == needed
    fewer, enough = (run_wilcoxon_test(np.ones(n)).p * comparisons for n in (needed - 1, needed))
    assert enough <= 0.05 < fewer


def test_elo_is_the_logistic_regression_of_the_games():
    games = []
    for i, j in zip(*np.nonzero(1 - np.eye(4)), strict=True):
        difference = DEMSAR.iloc[:, i] - DEMSAR.iloc[:, j]
        wins = (difference > 0).sum() + (difference == 0).sum() / 2 + 1 / 6
        games += [(np.eye(4)[i] - np.eye(4)[j], 1, wins), (np.eye(4)[j] - np.eye(4)[i], 0, wins)]
    model = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10).fit(*zip(*games, strict=True))
    strength = model.coef_[0] - model.coef_.mean()
    ratings = compute_elo_ratings(DEMSAR)
    assert ratings.elo.to_numpy() == pytest.approx(1000 + 400 * strength / np.log(10), abs=0.01)
    assert (ratings.elo_low < ratings.elo).all() and (ratings.elo < ratings.elo_high).all()


def test_elo_and_its_interval_ignore_the_order_of_results():
    shuffled = DEMSAR.sample(frac=1, random_state=0)[list("dbac")]
    pd.testing.assert_frame_equal(
        compute_elo_ratings(shuffled), compute_elo_ratings(DEMSAR), check_exact=True
    )


def test_elo_stays_finite_and_ordered_when_every_dataset_agrees():
    ratings = compute_elo_ratings(pd.DataFrame(np.tile(np.arange(30.0), (70, 1))))
    assert np.isfinite(ratings.to_numpy()).all()
    assert ratings.elo.is_monotonic_increasing


def test_elo_has_no_interval_on_a_few_datasets():
    ratings = compute_elo_ratings(DEMSAR[:3])
    assert ratings.elo.notna().all() and ratings.elo_low.isna().all()
