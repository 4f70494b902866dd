"""What guided the searches of earlier releases, so that a report which began there can go on as it began."""

from solitaire_env._core.rules import Rules
from solitaire_env._search.lookahead import SURE_OUTCOMES
from solitaire_env._search.net import RulesOfThumb, ValueNet, has_own_net, record_for
from solitaire_env._search.net_records import shipped_layers
from solitaire_env._search.reranker.records import has_shipped_reranker


def retired_net(rules: Rules, *, peek: bool) -> ValueNet | None:
    """None where this kind of hint still plays as it did."""
    if (has_shipped_reranker(rules) or rules.built_in in SURE_OUTCOMES) and not peek:
        return ValueNet(rules, shipped_layers(str(rules.built_in)))
    return RulesOfThumb(rules) if not has_own_net(rules) and record_for(rules, None)["present"][0] else None
