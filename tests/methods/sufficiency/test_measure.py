import numpy as np
import pandas as pd
import pytest
from naive_information import compute_entropy, compute_information, make_related_table

from fsbench.methods import relevance


@pytest.mark.parametrize("seed", range(15))
class TestIdentities:
    @pytest.fixture
    def variables(self, seed):
        X, y = make_related_table(seed, rows=20 + 10 * seed, columns=3)
        return *X.T, y

    def test_it_is_information_over_entropy(self, variables):
        a, c, d, y = variables
        assert relevance(a, y) == pytest.approx(compute_information(a, y) / compute_entropy(y))
        expected = compute_information(a, y, c, d) / (
            compute_entropy(y, c, d) - compute_entropy(c, d)
        )
        assert relevance(a, y, given=np.c_[c, d]) == pytest.approx(expected)

    def test_what_is_left_multiplies_along_a_chain(self, variables):
        a, b, _, y = variables
        left = (1 - relevance(a, y)) * (1 - relevance(b, y, given=a))
        assert 1 - relevance(np.c_[a, b], y) == pytest.approx(left)

    def test_more_columns_are_never_less_relevant(self, variables):
        a, b, c, y = variables
        assert 0 <= relevance(a, y, c) <= relevance(np.c_[a, b], y, c) + 1e-12 <= 1 + 1e-12

    def test_the_two_directions_differ_by_the_entropies(self, variables):
        a, _, _, y = variables
        assert relevance(a, y) * compute_entropy(y) == pytest.approx(
            relevance(y, a) * compute_entropy(a)
        )

    def test_a_variable_is_fully_relevant_to_a_function_of_itself(self, variables):
        a, b, _, _ = variables
        assert relevance(np.c_[a, b], (a + b) % 2) == 1
        assert relevance(a % 2, a) == pytest.approx(compute_entropy(a % 2) / compute_entropy(a))

    def test_what_is_given_has_no_relevance_and_leaves_none(self, variables):
        a, b, _, y = variables
        assert relevance(a, y, given=np.c_[a, b]) == 0
        assert relevance(a, y, given=y) == 0


def test_xor_is_irrelevant_alone_and_decisive_given_its_partner():
    a, b = np.indices((2, 2)).reshape(2, -1)
    assert (relevance(a, a ^ b), relevance(a, a ^ b, given=b)) == (0, 1)


def test_text_frames_and_missing_values_are_levels():
    frame = pd.DataFrame([["red", 1.5], ["red", np.nan], [None, 1.5], [None, np.nan]])
    assert relevance(frame, list("wxyz")) == 1
    assert relevance(frame[0].astype("category"), list("wxyz")) == pytest.approx(0.5)


def test_a_table_without_columns_is_no_evidence():
    nothing = np.empty((4, 0))
    assert relevance(nothing, [0, 0, 1, 1]) == 0
    assert relevance([0, 0, 1, 1], [0, 0, 1, 1], given=nothing) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [0, 1, 1]), "A has 2 rows, but B has 3"),
        (([0, 1], [0, 1], [1]), "A has 2 rows, but given has 1"),
        (([], []), "A must be a column"),
        (([0, 1], "target"), "B must be a column"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        relevance(*arguments)
