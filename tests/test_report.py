"""A study's report and figures, on made-up runs whose right summaries are known."""

import re
from html import unescape

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from bellgym.experiments import load_results, load_study, statistics, tune
from bellgym.experiments.folder import begun
from bellgym.experiments.report import (
    curves_figure,
    heat_map_figure,
    sensitivity_figure,
    write_report,
)
from bellgym.experiments.report.charts import suits_log
from bellgym.experiments.report.wording import number

RATES, EPSILONS = [0.01, 0.03, 0.1, 0.3, 1.0], [0.1, 0.2, 0.3]


def over(*values):
    return {"sweep": list(values)}


def bowl(learning_rate=0.1, epsilon=0.2, slip=0.0, **_):
    """A gap that is least at the defaults."""
    rate = learning_rate if isinstance(learning_rate, float) else 0.5
    return 1 + np.log10(rate / 0.1) ** 2 + abs(epsilon - 0.2) + slip


def made_up(folder, variants, gap=bowl, seeds=5, env=None):
    """Each gap falls from 10 to `gap`, give or take a little by seed. Regret is 100 × gap."""
    content = {"seeds": seeds, "steps": 100, "measurements": 2, "variants": variants}
    study = load_study(content | {"env": {"id": "GridWorld-v0"} | (env or {})})
    described = [
        one.described() | {"task": f"grid {one.run.env_options}", "eval_gamma": 0.9}
        for one in study.settings
    ]
    results = begun(folder, described, seeds)
    for index, one in enumerate(study.settings):
        runs = []
        for seed in range(seeds):
            final = gap(**one.run.settings, **one.run.env_options) + (seed - seeds // 2) / 1000
            curve = [[10, 0, 0, 0, np.nan, 0, 0, 0]]
            curve += [[final, 0, 1, -final, -final, n * final, n, n] for n in (50, 100)]
            runs.append((seed, curve, "", []))
        results.add(index, runs)
    return results


def text_of(results):
    write_report(results)
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    return unescape(re.sub(r'base64,[^"]*|<style>.*</style>', "", page, flags=re.DOTALL))


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    variant = {"learning_rate": over(*RATES), "epsilon": over(*EPSILONS)}
    return made_up(tmp_path_factory.mktemp("grid"), [variant])


def test_the_report_leads_with_the_best_setting_and_draws_every_parameter(grid):
    page = text_of(grid)
    lead = "The best of 15 settings is learning_rate=0.1, epsilon=0.2. Its final gap is 1 ("
    assert page.index(lead) < page.index("<img")
    assert page.index("learning_rate matters") < page.index("epsilon matters")
    for measure in ("final gap", "area of the gap", "cumulative regret"):
        for keys in ("learning_rate", "epsilon", "learning_rate and epsilon"):
            assert f'alt="{measure} against {keys}"' in page
    assert "http" not in page


def test_a_parameter_has_a_line_for_each_value_of_the_other(grid):
    (ax,) = sensitivity_figure(grid, "learning_rate", "regret").axes
    assert ax.get_xscale() == "log"
    for line, bars, epsilon in zip(ax.lines, ax.collections, EPSILONS, strict=True):
        expected = np.array([(rate, 100 * bowl(rate, epsilon)) for rate in RATES])
        np.testing.assert_allclose(line.get_xydata(), expected)
        low, high = np.array(bars.get_segments())[..., 1].T
        np.testing.assert_allclose([expected[:, 1] - low, high - expected[:, 1]], 0.12, atol=0.021)
    assert sensitivity_figure(grid, "epsilon").axes[0].get_xscale() == "linear"


def test_the_heat_map_has_each_setting_in_its_cell(grid):
    ax = heat_map_figure(grid, "learning_rate", "epsilon", "gap").axes[0]
    expected = [[bowl(rate, epsilon) for rate in RATES] for epsilon in EPSILONS]
    np.testing.assert_allclose(ax.images[0].get_array(), expected)
    assert ax.patches[0].get_center().tolist() == [2, 1]


def test_curves_start_at_step_0_and_run_from_the_best_to_the_worst(grid):
    ax = curves_figure(grid).axes[0]
    assert ax.get_xlim()[0] == 0
    assert [line.get_xydata()[0].tolist() for line in ax.lines] == [[0, 10]] * 5
    assert [ax.lines[k].get_ydata()[-1] for k in (0, -1)] == pytest.approx([1, 2.1])


def test_a_swept_env_is_drawn_across_its_tasks_at_the_best_of_the_rest(tmp_path):
    results = made_up(tmp_path, [{"epsilon": over(0.1, 0.2)}], env={"slip": over(0.0, 0.5)})
    line = sensitivity_figure(results, "env.slip", "gap").axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[0, 1], [0.5, 1.5]])
    with pytest.raises(ValueError, match=r"several tasks.*task="):
        sensitivity_figure(results, "epsilon")
    assert results._repr_html_().count(">epsilon=0.2<") == 2


def test_mixed_values_infinite_gaps_and_variants_that_share_a_name(tmp_path):
    variants = [
        {"learning_rate": over(0.1, "kesten", 0.03)},
        {"epsilon": over(0.1, 0.9)},
        {"name": "<i>$x^$", "agent": "sarsa"},
    ]
    results = made_up(tmp_path, variants, lambda **x: np.inf if 0.9 in x.values() else bowl(**x))
    ax = sensitivity_figure(results, "learning_rate", "gap").axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.03", "0.1", "kesten"]
    ax = sensitivity_figure(results, "epsilon", "gap").axes[0]
    assert [list(x.get_xdata()) for x in ax.lines if "infty" in x.get_marker()] == [[0.9]]
    assert ax.get_xlim()[1] > 0.9
    page = text_of(results)
    assert "q-learning over epsilon (epsilon=0.9)" in page
    assert "may be no better than <i>$x^$" in page
    assert "<i>" not in results._repr_html_()


def test_a_large_study_has_a_small_report(tmp_path):
    variant = {"learning_rate": over(*np.geomspace(0.001, 1, 40).tolist())}
    page = text_of(made_up(tmp_path, [variant], seeds=1))
    assert page.partition("<details>")[0].count("<td") <= 60
    assert "One seed cannot tell" in page
    assert "Ranks 11 to 40" in page


def test_a_narrow_win_is_not_called_clear(tmp_path):
    gaps = {0.1: 1.0, 0.2: 1.0001, 0.3: 2.0}
    results = made_up(tmp_path, [{"epsilon": over(*gaps)}], lambda epsilon: gaps[epsilon])
    assert "it may be no better than epsilon=0.2." in results._repr_html_()


def test_a_search_reports_its_winner_on_fresh_seeds_and_draws_its_trials(tmp_path):
    variant = {"learning_rate": {"range": [0.1, 1]}, "epsilon": {"range": [0.1, 1]}}
    study = {"seeds": 2, "steps": 2000, "env": {"id": "GridWorld-v0"}, "variants": [variant]}
    study["tune"] = {"trials": 5, "seeds": 1, "measure": "regret"}
    results = tune(study, tmp_path, workers=1, progress_bar=False, report=False)
    (winner,), page = results.winners, text_of(results)
    fresh = results.curves(winner.label).score("regret").mean()
    assert f"Its cumulative regret is {number(fresh)}" in page
    assert f"epsilon={winner.parameters['epsilon']:.4g}" in page.partition("<img")[0]
    assert 'alt="cumulative regret against epsilon"' in page.partition("The search")[2]
    (points,) = (
        sensitivity_figure(load_results(tmp_path / "search"), "epsilon", "gap").axes[0].lines
    )
    assert (len(points.get_xdata()), points.get_linestyle()) == (5, "None")


def test_a_figure_names_what_it_needs(grid):
    with pytest.raises(ValueError, match="learning_rate"):
        sensitivity_figure(grid, "alpha")
    with pytest.raises(ValueError, match="regret"):
        sensitivity_figure(grid, "epsilon", "regrets")
    with pytest.raises(ValueError, match="two parameters"):
        heat_map_figure(grid, "epsilon", "epsilon")


@pytest.mark.parametrize(
    ("values", "is_log"),
    [
        ([0.01, 0.1, 1], True),
        ([0, 5, 50], True),
        ([1, 2, 4, 8], True),
        ([0.1, 0.5, 0.9], False),
        ([0, 0.4, 0.8, 0.9, 1], False),
        ([-1, 1, 100], False),
        ([1, 1000], False),
    ],
)
def test_a_log_axis_is_used_where_it_spreads_the_values(values, is_log):
    assert suits_log(values) == is_log


@settings(max_examples=20, deadline=None, derandomize=True)
@given(arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.floats(-9, 9)))
def test_the_quick_intervals_are_those_of_the_plain_bootstrap(samples):
    samples[0, 0] = np.nan
    plain = statistics.bootstrap(samples, statistics.finite_mean)
    np.testing.assert_allclose(statistics.mean_estimate(samples), plain, atol=1e-9)
    plain = statistics.bootstrap(np.sort(samples[:, 1]), statistics.median)
    assert statistics.median_estimate(samples[:, 1]) == plain


def test_the_interval_of_many_seeds_is_students():
    samples = np.random.default_rng(0).exponential(size=3000)
    interval = stats.ttest_1samp(samples, 0).confidence_interval()
    assert statistics.mean_estimate(samples)[1:] == pytest.approx(tuple(interval), abs=1e-4)


@pytest.mark.parametrize("n_failed", [2, 4])
def test_settings_whose_runs_all_failed_are_named_and_marked(tmp_path, n_failed):
    results = made_up(tmp_path, [{"learning_rate": over(*RATES)}])
    for index in range(len(RATES) - n_failed, len(RATES)):
        results.add(index, [(seed, [], "Diverged", []) for seed in range(5)])
    text = text_of(results)
    assert f"The best of 5 settings is learning_rate={RATES[-n_failed - 1]}" in text
    assert f"Every run failed with learning_rate={RATES[-n_failed]}; " in text
    assert "largest value tried" not in text
    (ax,) = sensitivity_figure(results, "learning_rate", "gap").axes
    (crosses,) = (line for line in ax.lines if line.get_marker() == r"$\times$")
    assert list(crosses.get_xdata()) == RATES[-n_failed:]
    assert ax.get_xlim()[1] > RATES[-1]
