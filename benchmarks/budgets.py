"""How many of the first 100 test deals of Double Rail the solver wins at each budget. It takes about ten minutes."""

from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_env import TEST_DEALS, Game, solve
from timers import print_table

BUDGETS = (10_000, 100_000, 1_000_000, 10_000_000)

if __name__ == "__main__":
    # A budget only cuts the search short, so one search of each deal answers for all.
    solutions = [solve(Game("double-rail", deal), BUDGETS[-1]) for deal in TEST_DEALS[:100]]
    rows = []
    for budget in BUDGETS:
        verdicts = [solution.verdict for solution in solutions if solution.positions <= budget]
        rows.append([f"{budget:,}", describe_rate(verdicts.count("won"), len(solutions)), str(verdicts.count("lost"))])
    print_table(["Positions", "Won", "Proved lost"], rows)
