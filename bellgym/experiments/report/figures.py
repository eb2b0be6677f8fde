"""The report's charts as Matplotlib figures, for a paper or a notebook."""

from collections.abc import Sequence

from bellgym.core import checks
from bellgym.experiments.report.charts import STYLES
from bellgym.experiments.report.heat_maps import heat_map_row
from bellgym.experiments.report.learning import curves_row
from bellgym.experiments.report.sensitivity import parameter_row, variants_row
from bellgym.experiments.report.summaries import Group, across_tasks, groups, varied
from bellgym.experiments.results import Results
from bellgym.plots.figure import Figure


def _group(results: Results, task: str | None, keys: Sequence[str] = ()) -> Group:
    """The settings on one task, or those across the tasks that these parameters make."""
    if task is not None:
        checks.one_of("task", task, list(results.tasks))
    if not (found := list(groups(results, task))):
        raise ValueError("No run of these settings has finished. runs.csv has the errors.")
    if len(found) == 1:
        return found[0]
    if keys and (whole := across_tasks(found)) and set(keys) <= set(whole.parameters):
        return whole
    if len({group.task for group in found}) == 1:
        raise ValueError("These settings were not judged alike, so no figure can compare them.")
    raise ValueError(
        "These settings are on several tasks, whose numbers cannot be compared. Pass one of "
        f"results.tasks, as in task={found[0].task!r}."
    )


def _measures(group: Group, given: str | Sequence[str] | None) -> list[str]:
    known = list(dict.fromkeys(name for one in group.settings for name in one.means))
    names = [given] if isinstance(given, str) else given or group.measures[:3]
    return [checks.one_of("measure", name, known) for name in names]


def curves_figure(
    results: Results, labels: Sequence[str] | None = None, *, task: str | None = None
) -> Figure:
    """The learning curves of up to six settings, with 95% intervals over the seeds.

    Args:
        results: What `sweep` or `load_results` gave.
        labels: The settings to draw, from `results.labels`. By default those of the report.
        task: One of `results.tasks`. It is needed if there are several and no `labels`.

    Returns:
        The figure.
    """
    labels = [labels] if isinstance(labels, str) else list(labels or [])
    tasks = {results.settings[results.index(label)]["task"] for label in labels}
    if len(labels) > len(STYLES):
        raise ValueError(f"One figure can tell {len(STYLES)} settings apart; got {len(labels)}.")
    group = _group(results, tasks.pop() if len(tasks) == 1 and task is None else task)
    by_label = {one.label: one for one in group.settings}
    chosen = [by_label[checks.one_of("label", label, list(by_label))] for label in labels]
    return curves_row(results, group, chosen).figure()


def sensitivity_figure(
    results: Results,
    parameter: str,
    measure: str | Sequence[str] | None = None,
    *,
    task: str | None = None,
) -> Figure:
    """Measures against one swept parameter, with 95% intervals over the seeds.

    Args:
        results: What `sweep` or `load_results` gave.
        parameter: One of `results.swept`, or "variant" to compare the variants at their best.
        measure: One or several columns of `runs.csv`, such as "regret" or "gap_area". By default
            the first three that the report shows.
        task: One of `results.tasks`. It is needed if there are several, unless the parameter is
            what makes them differ.

    Returns:
        The figure, with axes for each measure.

    Example:
        >>> from bellgym.experiments import sweep
        >>> from bellgym.experiments.report import sensitivity_figure
        >>> variants = [{"epsilon": {"sweep": [0.01, 0.1, 1.0]}}]
        >>> study = {"seeds": 2, "steps": 100, "env": {"id": "GridWorld-v0"}, "variants": variants}
        >>> results = sweep(study, "out", workers=1, progress_bar=False, report=False)
        >>> sensitivity_figure(results, "epsilon", "regret").axes[0].get_xscale()
        'log'
    """
    checks.one_of("parameter", parameter, [*results.swept, "variant"])
    group = _group(results, task, [parameter])
    if parameter in ("variant", "agent") and parameter not in group.parameters:
        return variants_row(group, _measures(group, measure)).figure()
    if parameter not in group.parameters:
        raise ValueError(f"{parameter} does not vary on the task {group.task!r}.")
    return parameter_row(group, parameter, _measures(group, measure)).figure()


def heat_map_figure(
    results: Results,
    x: str,
    y: str,
    measure: str | Sequence[str] | None = None,
    *,
    task: str | None = None,
    variant: str | None = None,
) -> Figure:
    """Measures against two swept parameters. Any others are held as in the best setting.

    Args:
        results: What `sweep` or `load_results` gave.
        x: One of `results.swept`.
        y: Another.
        measure: As for `sensitivity_figure`.
        task: As for `sensitivity_figure`.
        variant: The name of the variant to draw. It is needed if several sweep both parameters.

    Returns:
        The figure.
    """
    keys = [checks.one_of(name, key, results.swept) for name, key in {"x": x, "y": y}.items()]
    group = _group(results, task, keys)
    able = [name for name, own in group.variants.items() if len({x, y} & set(varied(own))) == 2]
    if not able:
        raise ValueError(f"A heat map needs two parameters that one variant sweeps; got {keys}.")
    only = able[0] if variant is None and len(able) == 1 else variant
    chosen = checks.one_of("variant", only, able)
    return heat_map_row(group, chosen, keys, _measures(group, measure)).figure()
