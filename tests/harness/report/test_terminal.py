import io
import re
from dataclasses import replace

import pytest
from records import AWKWARD, PROTOCOL, make_cell, make_records
from rich.cells import cell_len
from rich.console import Console

from fsbench.harness.measure.study import Study
from fsbench.harness.report.terminal import print_study
from fsbench.harness.results import Provenance


def render_terminal(results, width=80, **options):
    page = io.StringIO()
    print_study(Study("s", tuple(results)), Console(file=page, width=width), **options)
    return page.getvalue()


def render_unwrapped(results, **options):
    return " ".join(render_terminal(results, **options).split())


def find_row(text, method):
    return next(line.split() for line in text.splitlines() if line.startswith(f"{method} "))


def make_constant_results(datasets, **scores):
    return [make_cell(f"d{i}", m, score) for m, score in scores.items() for i in range(datasets)]


def test_43_methods_fit_80_columns_with_whole_names_and_kinds_apart():
    results = make_records(43, 8, failures=0.03)
    text = render_terminal(results)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "…" not in text and not re.search("(?m) $", text)
    last = [line for line in text.splitlines() if line[:1].isalpha()][-2:]
    assert last == ["Best ranking method", "Best self-sizing method"]
    _, ranking, self_sizing = re.split("(?m)^Ranking methods|^Self-sizing methods", text)
    for method in (result.method for result in results[:43]):
        assert find_row(ranking if method.kind == "ranking" else self_sizing, method.label)


def test_a_long_label_is_folded_and_costs_no_figure():
    label = "forward(model=" + "x" * 60 + ")"
    text = render_terminal([make_cell("d", label, 0.8), make_cell("d", "anova", 0.7)])
    assert max(map(cell_len, text.splitlines())) <= 80
    assert find_row(text, "anova")[-6:] == ["0.700", "+0.200", "3.0", "1.00", "10", "ms"]


def test_answers_name_the_best_its_equals_and_the_worse():
    results = make_constant_results(10, all_features=0.9, top=0.9, poor=0.5)
    results += [make_cell(f"d{i}", "close", 0.901 if i < 4 else 0.899) for i in range(10)]
    text = render_unwrapped(results)
    assert "top leads with a mean rank of 1.4 among 3." in text
    assert "Not significantly different from top: close. Worse: poor." in text
    assert "Better than random subsets Shown for top and close. As good" in text
    assert "As good as all features Shown for top and close. " in text
    assert "The smallest match is top, with 30% of the features." in text
    assert "Best trade-offs top." in text
    assert "optimistic" in text


def test_a_small_study_says_that_it_cannot_decide():
    results = make_constant_results(3, top=0.9, poor=0.5)
    assert "too small to decide: 1 comparison would need at least 6 datasets" in render_unwrapped(
        results
    )
    assert find_row(render_terminal(results), "poor")[2] == "-0.400±0.000"


def test_tests_can_be_against_a_chosen_method():
    text = render_terminal(
        make_constant_results(10, top=0.9, mine=0.8, poor=0.5, all_features=0.9), against="mine"
    )
    assert [find_row(text, name)[2] for name in ("top", "mine", "poor")] == [
        "better",
        "ref.",
        "worse",
    ]


def test_one_dataset_gets_the_t_test_and_the_features_by_name():
    text = render_unwrapped(
        [make_cell("d", "a", 0.9, features=("age", "mass")), make_cell("d", "b", 0.6)]
    )
    assert "corrected t-test" in text
    assert "age (5) and mass (5)" in text


def test_failures_are_named_and_their_means_marked():
    results = [
        *make_constant_results(2, steady=0.8),
        make_cell("d0", "frail", 0.9),
        make_cell("d1", "frail", "timeout"),
    ]
    assert "timeout: frail on d1: the reason for timeout" in render_unwrapped(results)
    assert "†0.900" in find_row(render_terminal(results), "frail")
    assert "†" not in "".join(find_row(render_terminal(results), "steady"))
    assert "Left out for missing results: frail" in render_unwrapped(results)


@pytest.mark.parametrize("width", [40, 60, 80])
def test_losses_by_failure_are_open_at_any_width(width):
    results = [*make_constant_results(10, mine=0.8), make_cell("d0", "frail", 0.7)]
    results += [make_cell(f"d{i}", "frail", "error") for i in range(1, 10)]
    for against in (None, "mine"):
        assert {"worse", "1/10"} <= set(
            find_row(render_terminal(results, width, against=against), "frail")
        )
        text = render_unwrapped(results, width=width, against=against)
        assert "frail on 9 of 10 datasets" in text
        assert text.endswith("Losses that are failures, not lower scores: 9 of 10 for frail.")
    assert "frail lost 9 datasets by failing" in render_unwrapped(results, against="frail")


def test_the_caption_gives_the_folds_that_were_used():
    few = make_cell("groups", "a", [0.8] * 3)
    task = make_cell("task", "a", [0.8] * 10)
    task = replace(task, dataset=replace(task.dataset, official_splits=True))
    assert "inside 3-fold cross-validation," in render_unwrapped([few])
    assert "inside the 10 splits that came" in render_unwrapped(
        [task, make_cell("lost", "a", "error")]
    )
    assert (
        "inside 5-fold cross-validation (3-fold cross-validation on groups; the 10 splits that "
        "came with the data on task)"
    ) in render_unwrapped([*make_constant_results(2, a=0.8), few, task])
    twice = replace(make_cell("d", "a", [0.8] * 6), protocol=replace(PROTOCOL, repeats=2))
    assert "inside 2 x 3-fold" in render_unwrapped([twice])


def test_no_draws_means_that_stability_was_not_measured():
    text = render_unwrapped(make_records(3, 1, protocol=replace(PROTOCOL, resamples=0)))
    assert "Stability was not measured." in text and "draws" not in text


def test_the_caption_names_the_test_that_gave_p():
    three = make_constant_results(6, a=0.9, b=0.8, c=0.7)
    assert "larger of those from Wilcoxon-Holm and a step-down Friedman" in render_unwrapped(three)
    assert "Friedman" not in render_unwrapped(three, against="b") + render_unwrapped(
        make_constant_results(6, a=0.9, b=0.8)
    )
    assert "over all pairs" in render_unwrapped(make_constant_results(1, a=0.9, b=0.8, c=0.7))


def test_a_k_that_keeps_every_column_is_pointed_out():
    wide = make_constant_results(1, a=0.9, b=0.8, all_features=0.9)
    narrow = [make_cell("narrow", name, 0.8, features=tuple("abcdefghij")) for name in "ab"]
    assert "k covers every column of narrow:" in render_unwrapped(wide + narrow)
    assert "k covers" not in render_unwrapped(wide)


def test_runtimes_from_different_machines_are_marked():
    one, other = make_constant_results(1, a=0.8, b=0.7)
    assert "machines" not in render_unwrapped([one, other])
    text = render_unwrapped([one, replace(other, provenance=Provenance(machines=("cluster",)))])
    assert "Time*" in text and "different machines (cluster and laptop)" in text
    narrow = render_unwrapped(
        [one, replace(other, provenance=Provenance(machines=("cluster",)))], width=35
    )
    assert "Time" not in narrow and "machines" not in narrow


@pytest.mark.parametrize("scheme", ["distinct", "bootstrap", "folds"])
def test_the_stability_scheme_is_named(scheme):
    results = make_records(3, 1, protocol=replace(PROTOCOL, scheme=scheme))
    assert f"scheme: {scheme}" in render_unwrapped(results)


def test_each_protocol_gets_its_own_table():
    text = render_terminal(r for k in (2, 5) for r in make_records(protocol=replace(PROTOCOL, k=k)))
    _, small, large = re.split(r"(?m)^s, k=\d: 6 methods on 4 datasets", text)
    assert "2.0" in find_row(small, "anova") and "5.0" in find_row(large, "anova")


def test_names_are_neither_markup_nor_control_codes():
    names = [name for name in AWKWARD if len(name) < 25 and "\n" not in name]
    text = render_terminal(make_cell("d", name, 0.8) for name in [*names, "\x1b[2Jclear"])
    assert all(f"\n{name} " in text for name in names)
    assert "\x1b" not in text and r"\x1b[2Jclear" in text


def test_short_names_leave_room_for_the_titles():
    results = make_constant_results(6, a=0.9, b=0.8, boruta=0.7)
    for width in range(70, 100, 3):
        assert "Self-sizing methods" in render_terminal(results, width)


def test_many_notes_take_one_line_and_a_few_are_listed():
    results = [
        replace(r, reason=f"bound {i}") for i, r in enumerate(make_constant_results(5, boruta=0.8))
    ]
    assert "note: boruta on d1: bound 1" in render_unwrapped(results[:2])
    assert "note: boruta left a note in 5 cells." in render_unwrapped(results)


def test_a_long_pareto_front_is_narrowed_one_cost_at_a_time():
    # Each better score costs a feature more, but the best is also the quickest.
    results = [
        make_cell("d", f"m{i}", 0.6 + i / 100, features=tuple("abcdefghi"[:i]), runtime_s=1 / i)
        for i in range(1, 10)
    ]
    text = render_unwrapped(results)
    assert "Score and size alone: m9, m8, m7, m6, m5, m4 and 3 more." in text
    assert "Score and time alone: m9." in text and "Score and stability alone" in text
    assert "Score and stability alone" not in render_unwrapped(
        replace(r, draws=()) for r in results
    )


def test_methods_that_tie_for_the_smallest_subset_are_counted():
    assert "d0 a and 2 more 3 0.900" in render_unwrapped(
        make_constant_results(1, all_features=0.9, a=0.9, b=0.9, c=0.9)
    )


def test_a_dataset_that_nobody_finished_is_no_methods_loss():
    results = [
        *make_constant_results(2, a=0.9),
        make_cell("d0", "b", 0.8),
        make_cell("d1", "b", "timeout"),
    ]
    results += [make_cell("lost", name, "error") for name in "ab"]
    text = render_unwrapped(results)
    assert "Left out of all ranks and tests, as no method finished: lost." in text
    assert "memory): b on 1 of 2 datasets. A failure" in text
    assert "2/3" in find_row(render_terminal(results, 40), "a")


@pytest.mark.parametrize("status", ["skipped", "error"])
def test_a_reference_without_a_result_is_not_passed_over_in_silence(status):
    text = render_unwrapped(make_constant_results(1, a=0.9, b=0.8, lasso=status), against="lasso")
    assert text.endswith("Against lasso Not known: it shares no result with another method.")
    assert "in their tests" not in text


def test_all_features_close_the_table_even_after_a_method_without_a_rank():
    text = render_terminal(
        make_constant_results(2, all_features=0.9, lasso=0.8, logistic_l1="skipped")
    )
    assert text.index("\nlasso ") < text.index("\nlogistic_l1 ") < text.index("\nall_features ")


def test_a_match_on_wide_data_keeps_more_than_no_features():
    full = [make_cell(f"d{i}", "all_features", 0.9, features=("x",) * 2000) for i in range(6)]
    assert "with 0.15% of the features" in render_unwrapped(
        [*full, *make_constant_results(6, a=0.9)]
    )


def test_all_means_all_that_were_tested():
    good = make_constant_results(10, a=0.9, b=0.9, c=0.9, d=0.9, e=0.9, frail="error")
    assert "Shown for all 5 tested." in render_unwrapped(good)
    assert "Shown for 5 of the 6 tested: all but poor." in render_unwrapped(
        good + make_constant_results(10, poor=0.5)
    )
