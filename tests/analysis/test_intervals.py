"""The intervals behind the verdicts, against SciPy and against the rate at which they miss."""

import numpy as np
import pytest
from etasweep.report.evidence import fit_line, time_to
from etasweep.report.intervals import MISS, Interval, Verdict, student_bound
from scipy import stats

HOLDS, FAILS, UNDECIDED = Verdict


def between(low, high):
    return Interval(np.add(low, high) / 2, low, high)


@pytest.mark.parametrize("freedom", [1, 2, 3, 15, 1000, 10**9])
def test_the_bound_is_students_quantile(freedom):
    for chance in (1e-3, 1e-7):
        assert student_bound(freedom, chance) == pytest.approx(stats.t.isf(chance / 2, freedom), rel=1e-4)


def test_the_intervals_of_several_means_share_the_chance_to_miss():
    means = Interval.of_mean(np.zeros(3), np.full(3, 0.1), np.array([1, 2, 16]))
    assert means.high == pytest.approx([np.inf, *0.1 * stats.t.isf(MISS / 6, [1, 15])], rel=1e-4)


@pytest.mark.parametrize("runs", [1, 2, 16, 1000])
def test_a_fractions_interval_holds_clopper_and_pearsons_and_little_more(runs):
    for count in {0, 1, runs // 2, runs}:
        exact = stats.binomtest(count, runs).proportion_ci(1 - MISS)
        ours = Interval.of_fraction(np.array(count / runs), runs)
        assert ours.low <= exact.low + 1e-9 and exact.high - 1e-9 <= ours.high
        assert ours.high - ours.low < 1.25 * (exact.high - exact.low)


@pytest.mark.parametrize("runs", [11, 64, 2000])
def test_a_medians_interval_is_the_narrowest_that_misses_rarely_enough(runs):
    median = Interval.of_medians([np.arange(1.0, runs + 1)])
    rank = median.low.item()
    assert median.high == runs + 1 - rank
    assert stats.binom.cdf(rank - 1, runs, 0.5) <= MISS / 2 < stats.binom.cdf(rank, runs, 0.5)
    assert Interval.of_medians([np.arange(10.0)]).high == np.inf


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (1.1, 1.9, HOLDS),
        (0.9, 1.5, UNDECIDED),
        (0.0, 3.0, UNDECIDED),
        (2.1, 9.0, FAILS),
        (np.nan, np.nan, UNDECIDED),
        ([1.1, 1.5], [1.2, 2.5], UNDECIDED),
        ([0.1, 1.5], [0.2, 2.5], FAILS),
    ],
)
def test_a_verdict_needs_the_whole_interval_on_one_side(low, high, verdict):
    assert between(low, high).within(1, 2) is verdict


def test_verdicts_combine_in_three_values():
    assert [HOLDS & UNDECIDED, FAILS & UNDECIDED, HOLDS | UNDECIDED, FAILS | UNDECIDED] == [
        UNDECIDED,
        FAILS,
        HOLDS,
        UNDECIDED,
    ]
    with pytest.raises(TypeError):
        bool(UNDECIDED)


def test_arithmetic_keeps_the_true_value_inside():
    random = np.random.default_rng(1)
    (a, x, b), (c, y, d) = np.sort(random.normal(size=(2, 3, 1000)), axis=1)
    for formula in (
        lambda x, y: abs(1 - x * y) - y,
        lambda x, y: 2 * x / y + x,
        lambda x, y: (x - y).min() + x.max(),
    ):
        result, truth = formula(between(a, b), between(c, d)), formula(x, y)
        assert np.all((result.low <= truth) & (truth <= result.high))


def test_an_interval_is_shown_to_the_digits_that_it_resolves():
    assert f"{Interval(4.05578, 4.04412, 4.06744)}" == "4.056 [4.044, 4.067]"
    assert f"{Interval(0.0123, 0, np.inf):%}" == "1.23% [0, ∞]"
    assert f"{Interval.exact(0.5)}" == "0.5"


def test_a_fitted_line_and_its_errors_are_those_of_least_squares():
    x, y, errors = np.array([[0, 1, 3, 4], [1, 2.5, 4, 7], [0.1, 0.3, 0.2, 0.5]])
    line, covariance = np.polyfit(x, y, 1, w=1 / errors, cov="unscaled")
    fit = Interval.join(fit_line(x, y, errors, np.array([16, 8, 16, 16])))
    np.testing.assert_allclose(fit.value, line)
    np.testing.assert_allclose(
        fit.high - line, stats.t.isf(MISS / 2, 7) * np.diag(covariance) ** 0.5, rtol=1e-4
    )


def test_a_crossing_time_has_the_bounds_of_the_band():
    times = np.arange(10.0)
    curve = Interval(np.exp(-times), np.exp(-times - 1), np.exp(-times + 2))
    assert f"{time_to(times, curve, np.exp(-3.5))}" == "3.5 [2.5, 5.5]"
    assert f"{time_to(times, curve, 1e-30)}" == "∞ [9, ∞]"
