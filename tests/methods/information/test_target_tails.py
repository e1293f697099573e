import numpy as np
import pytest
from sklearn.datasets import load_diabetes, make_friedman1

from fsbench.methods import CFS, CMIM, FCBF, JMI, MRMR, MutualInfo, MutualInfoKDE, MutualInfoKNN
from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.target_tails import isolate_tails

METHODS = [MutualInfo, MRMR, JMI, CMIM, FCBF, CFS, MutualInfoKNN, MutualInfoKDE]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("signs", [(-1,), (-1, 1)])
def test_the_feature_behind_the_tails_is_selected_beside_those_of_the_bulk(method, signs):
    rng = np.random.default_rng(0)
    X, latent = rng.normal(size=(1500, 20)), rng.normal(size=1500)
    X[:, :10] = latent[:, None] + X[:, :10] / 2
    y = latent + sum(15 * sign * (sign * X[:, 15] > 1.9) for sign in signs)
    support = method().fit(X, y).get_support()
    assert support[15]
    assert method is CFS or support[:10].any()


@pytest.mark.parametrize("seed", range(5))
def test_other_targets_keep_their_quantile_bins(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 30))
    signal = X[:, :4].sum(axis=1) / 2
    tables = [
        (X, np.exp(1.5 * signal)),
        (X, signal + 30 * (rng.random(500) < 0.03)),
        (X, rng.standard_cauchy(500)),
        make_friedman1(500, random_state=seed),
        load_diabetes(return_X_y=True),
    ]
    for features, y in tables:
        problem = as_problem(features, y)
        assert isolate_tails(problem) is problem


@pytest.mark.parametrize("method", METHODS)
def test_cpu_act_gets_a_column_that_finds_its_idle_rows(real, method):
    X, y = real("cpu_act")
    assert {"freeswap", "runqsz"} & set(method().fit(X, y).get_feature_names_out())
