"""What guided the searches of earlier releases, so that a report which began there can go on as it began."""

from solitaire_env._core.rules import Rules
from solitaire_env._search.net import RulesOfThumb, ValueNet, has_own_net, record_for


def retired_net(rules: Rules) -> ValueNet | None:
    """None where the same net ships still."""
    return RulesOfThumb(rules) if not has_own_net(rules) and record_for(rules, None)["present"][0] else None
