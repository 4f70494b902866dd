"""Write docs/reference/catalogue.md from a report on the whole catalogue. `make catalogue` runs it."""

from pathlib import Path

from make_rule_sets import essence_of
from marked import replace_marked
from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation.log import read_summary
from solitaire_agents._evaluation.tables import overview_table
from solitaire_agents._evaluation.views import markdown_table
from solitaire_env import CATALOGUE, Rules, SolitaireError, load_rules, rule_set
from solitaire_env._core.catalogue import titles_of
from solitaire_env._envs.registry import id_of

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "catalogue.md"
DEALS = 50
BUDGETS = {"eager": "no search", "generalist": "no search"}
BUDGETS |= {"hint": "2,000 positions a turn", "solver": "100,000 positions a deal"}


def keys_in_short(rules: Rules) -> str:
    keys = {key: value for key, value in rules.to_dict().items() if key not in ("format", "name", "title")}
    piles, slots = keys.pop("piles", ()), "".join(keys.pop("layout", ())).replace(" ", "")
    dealt = "".join(piles) or slots
    layout = f"{len(piles)} piles of {len(dealt)} cards" if piles else f"{len(slots)} slots"
    words = [f"{keys.pop('decks')} {'deck' if rules.decks == 1 else 'decks'}", layout]
    words += [f"{dealt.count('D')} face down"] * ("D" in dealt)
    for key, value in keys.items():
        words.append(key if value is True else f"{key} {' then '.join(value) if isinstance(value, list) else value}")
    return ", ".join(words)


@command
def main(arguments: list[str]) -> None:
    summary = read_summary(*arguments)
    budgets = [{name: agent["budget"] for name, agent in game["agents"].items()} for game in summary["games"].values()]
    if ([*summary["games"]], summary["deals"], budgets) != ([*CATALOGUE], [[0, DEALS]], [BUDGETS] * len(CATALOGUE)):
        raise SolitaireError("the report does not have the games, deals, agents and budgets that the page states")
    trained_on = {*map(essence_of, rule_set("train"))}
    (_, *agents), *rows, (_, *totals) = overview_table(summary)
    table = [["Game", "Name and id", *agents, "Rules"], ["All", "", *totals, ""]]
    for rules, (_, *wins) in zip(map(load_rules, CATALOGUE), rows, strict=True):
        title, *others = titles_of(rules.name)
        title += " †" * (essence_of(rules) in trained_on) + (f" (or {', '.join(others)})" if others else "")
        table.append([title, f"{rules.name}, {id_of(rules.name)}", *wins, keys_in_short(rules)])
    replace_marked(PAGE, "catalogue", markdown_table(table))


if __name__ == "__main__":
    main()
