"""Tune PPO with Optuna, which stops a poor run early. The runs are kept in runs/sweep.

python examples/sweep.py [GAME] [TRIALS] [STEPS]
"""

import sys

import optuna

from solitaire_agents import evaluate, train


def main(game="klondike", trials=12, steps=300_000):
    def objective(trial):
        def goes_on(now):
            if now.validation_win_rate is not None:
                trial.report(now.validation_win_rate, round(100 * now.done))
            return not trial.should_prune()

        trial.suggest_float("ppo.learning_rate", 3e-4, 1e-2, log=True)
        trial.suggest_categorical("ppo.width", [32, 64, 128])
        config = {"game": game, "steps": int(steps), "out": f"runs/sweep/{trial.number}"}
        result = train(config | trial.params, goes_on)
        if result.done < 1:
            raise optuna.TrialPruned
        return result.best_won / result.best_played

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=int(trials))
    # The best trial was lucky on the deals that picked it, so measure it on others.
    summary = evaluate(game, {"best": f"runs/sweep/{study.best_trial.number}"}, "1000:3000", split="validation")
    best = summary["games"][game]["agents"]["best"]
    low, high = best["interval"]
    print(f"{study.best_params} won {best['won']} of {best['played']} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
