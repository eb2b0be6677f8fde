"""What a study found, in sentences."""

import numpy as np

from bellgym.experiments.curves import MEASURES
from bellgym.experiments.report.sensitivity import in_order, is_grid, lines_along
from bellgym.experiments.report.summaries import Group, Summary
from bellgym.experiments.report.wording import is_number, number, value_text

_MOST_NAMED = 4


def _stated(group: Group, setting: Summary, measure: str) -> str:
    value, low, high = map(number, group.score(setting, measure))
    return value if low == high else f"{value} ({low} to {high})"


def _overlap(group: Group, one: Summary, other: Summary, measure: str) -> bool:
    a, b = group.score(one, measure), group.score(other, measure)
    return bool(a.low <= b.high and b.low <= a.high)


def _loss(group: Group, setting: Summary, measure: str) -> float:
    loss = -MEASURES[measure].sign * group.score(setting, measure).value
    return np.inf if np.isnan(loss) else float(loss)


def _winner(group: Group) -> str:
    best = group.best
    first, second = (f"{MEASURES[x].title} is {_stated(group, best, x)}" for x in group.deciding)
    numbers = f"{first}, and its {second}."
    if (n_settings := len(group.settings) + len(group.failed)) == 1:
        return f"The setting is {best.variant}. Its {numbers}"
    return f"The best of {n_settings:,} settings is {group.name(best)}. Its {numbers}"


def _is_ahead(group: Group, rival: Summary) -> bool:
    """Whether the best setting wins by the first measure whose intervals tell the two apart."""
    for measure in group.deciding:
        if not _overlap(group, group.best, rival, measure):
            return _loss(group, group.best, measure) < _loss(group, rival, measure)
    return False


def _rivals(group: Group) -> str:
    close = [one for one in group.settings[1:] if not _is_ahead(group, one)]
    if not close:
        return "Its intervals set it apart from every other setting."
    others = f"{len(close):,} other settings, of which the first is " * (len(close) > 1)
    return f"Going by the intervals, it may be no better than {others}{group.name(close[0])}."


def _least_regret(group: Group) -> str:
    """The setting that learns the best policy may lose much while it learns."""
    least = min(group.settings, key=lambda one: _loss(group, one, "regret"))
    if "regret" not in group.measures or _overlap(group, least, group.best, "regret"):
        return ""
    return (
        f"The least is lost while learning with {group.name(least)}: a regret of "
        f"{_stated(group, least, 'regret')}, against {_stated(group, group.best, 'regret')}."
    )


def influence(group: Group, variant: str, key: str) -> float:
    """How far one parameter moves the area, away from a variant's best setting."""
    settings, area = group.variants[variant], group.area
    line = lines_along(settings, key)[0] if is_grid(settings) else settings[:1]
    losses = {_loss(group, one, area) for one in line}
    return max(losses) - min(losses) if len(losses) > 1 else 0.0


def _effect(group: Group, key: str) -> str:
    """What a parameter does in the best variant that sweeps it."""
    lines = (lines_along(x, key)[0] for x in group.variants.values() if is_grid(x))
    if not (line := next((line for line in lines if len(line) > 1), None)):
        return ""
    area, whose = group.area, f" for {line[0].variant}" * (len(group.variants) > 1)
    low, *_, high = sorted(line, key=lambda one: _loss(group, one, area))
    if _overlap(group, low, high, area):
        return f"{key} makes no clear difference to the {MEASURES[area].title}{whose}."
    good, bad = (
        f"{number(group.score(one, area).value)} at {key}={value_text(one.parameters[key])}"
        for one in (low, high)
    )
    sentence = f"{key} matters{whose}: the {MEASURES[area].title} is {good}, but {bad}."
    values = in_order([*(one.parameters[key] for one in line), *group.failed_along(low, key)])
    if len(values) > 2 and all(map(is_number, values)):
        for edge, word in ((values[0], "smallest"), (values[-1], "largest")):
            sentence += f" The former is the {word} value tried." * (low.parameters[key] == edge)
    return sentence


def _failures(group: Group) -> str:
    names = "; ".join(map(group.name, group.failed[:_MOST_NAMED]))
    more = f"; and {len(group.failed) - _MOST_NAMED:,} more" * (len(group.failed) > _MOST_NAMED)
    return names and f"Every run failed with {names}{more}."


def findings(group: Group) -> list[str]:
    """The first sentence names the best setting."""
    sentences = [_winner(group), _failures(group)]
    if len(group.settings) > 1 and group.best.n_runs == 1:
        sentences.append(
            "One seed cannot tell a better setting from a luckier one. Run more seeds."
        )
    elif len(group.settings) > 1:
        keys = sorted(group.parameters, key=lambda key: -influence(group, group.best.variant, key))
        sentences += [_rivals(group), _least_regret(group), *(_effect(group, key) for key in keys)]
    return [sentence for sentence in sentences if sentence]


def method(group: Group) -> str:
    """How these settings were judged."""
    texts = {
        "gap": (
            f"Every setting is judged exactly at γ = {group.eval_gamma:g}, whichever γ it learned "
            "with. The gap is how far the value of its greedy policy falls short of the optimum, "
            "and solved means optimal."
        ),
        "v_error": (
            "These settings predict a given policy. The error is the root mean square difference "
            "from its exact values, over the states that it can reach."
        ),
        "success_rate": (
            "Not every setting has an exact model, so solved means at least 95% successful."
        ),
        "value": "There is no exact model, so the value is the mean return of fresh episodes.",
    }
    text = texts[group.final]
    if group.parameters:
        text += " The best of many settings is partly the luckiest, so its numbers flatter it."
    if not group.by_median.isdisjoint([group.final, f"{group.final}_area"]):
        text += (
            " A policy that runs up costs for ever has an infinite gap, and values can diverge. So "
            "medians are shown where a run is infinite, and a setting ranks higher if fewer of its "
            "runs are."
        )
    return text
