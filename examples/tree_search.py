"""A fair, batched search as a planner: try each legal action on several guesses at the unseen cards, play each guess
out with the greedy agent, and take the action that ends best.
"""

import numpy as np

from solitaire_agents import evaluate, load_agent

GAME, GUESSES = "single-rail", 16
greedy = load_agent("greedy", GAME)


class RollOuts:
    env_options = greedy.env_options
    budget = f"{GUESSES} roll-outs an action"

    def plan(self, states, simulator):
        # Every action of a game meets the same guesses, so that luck doesn't choose between them.
        seeds = (simulator.keys(states)[:, None] ^ np.arange(GUESSES)).ravel()
        children = simulator.successors(simulator.resample(states.repeat(GUESSES), seeds))

        ends = children.states
        while len(playing := np.flatnonzero(~simulator.ended(ends))):
            going = ends[playing]
            ends[playing], _ = simulator.step(going, greedy.policy(simulator.observe(going), simulator.masks(going)))

        totals = np.where(simulator.masks(states), 0, -1)
        np.add.at(totals, (children.parents // GUESSES, children.actions), simulator.home(ends))
        return totals.argmax(axis=1)


for name, agent in evaluate(GAME, ["greedy", RollOuts()], 20, split="validation")["games"][GAME]["agents"].items():
    home, steps = agent["mean_home"], agent.get("mean_simulator_steps", 0)
    print(f"{name}: {home:.1f} cards home, {agent['illegal']} illegal, {steps:,.0f} simulator steps a game")
