"""Each kind of method takes part in studies and in `bellgym train`."""

import json

import numpy as np
import pytest
from helpers import grid
from typer.testing import CliRunner

from bellgym import solve
from bellgym.agents import Agent, TDPrediction
from bellgym.cli import app
from bellgym.experiments import sweep
from bellgym.planning import evaluate_v


def test_a_study_of_control_and_prediction(tmp_path):
    variants = [
        {"name": "n-step", "agent": "sarsa", "n_steps": 3, "epsilon": 0.1},
        {"agent": "reinforce"},
        {"agent": "r-max", "known_after": 1},
        {"agent": "td-prediction", "policy": "optimal", "learning_rate": {"sweep": [1e-4, 1]}},
    ]
    env = {"id": "GridWorld-v0", "layout": ["S..", "..G"]}
    study = {"seeds": 2, "steps": 5000, "env": env, "variants": variants}
    results = sweep(study, tmp_path, workers=1, progress_bar=False)
    *controllers, slow, quick = map(results.curves, results.labels)
    assert results.count() == 10
    assert all(one.solved[:, -1].all() and np.isnan(one.v_error).all() for one in controllers)
    assert slow.v_error[:, -1].min() > 80
    assert quick.v_error[:, -1].max() < 1e-9
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "predicting policy=optimal at gamma=0.99" in report
    assert "By final error of v" in report


def test_the_error_counts_the_states_that_the_policy_reaches():
    env = grid(["S.G", "..."])
    prediction = evaluate_v(TDPrediction(env, solve(env, 0.5), 0.5))
    assert prediction.states.tolist() == [0, 1]
    assert prediction.unweighted_rmse == pytest.approx(np.sqrt((50**2 + 100**2) / 2))


def test_the_command_line_trains_a_predictor(tmp_path):
    words = "train --agent td-prediction --policy optimal --steps 500 --json --out"
    shown = json.loads(CliRunner().invoke(app, [*words.split(), str(tmp_path)]).stdout)
    assert (shown["v_error"], shown["states"]) == (pytest.approx(0, abs=1e-9), 8)
    assert Agent.load(shown["agent"], grid()).v.max() == 100
