"""`torch_policy`, which loads torch only when it is called."""

from typing import TYPE_CHECKING

from solitaire_agents._runs.trained_policies import policy_weights
from solitaire_env import RulesSource, load_rules
from solitaire_env._plumbing.errors import needs_extra
from solitaire_env._plumbing.files import PathLike

if TYPE_CHECKING:
    import torch


def torch_policy(source: PathLike, game: RulesSource) -> "torch.nn.Module":
    """A trained policy and its critic, as a torch module to fine-tune, take apart or export. Needs the `train` extra.

    Call it as `logits, values = module(observations, masks)`, on a batch from an environment that has its
    `env_options`. An illegal action's logit is minus infinity, and `argmax` gives the action that the agent plays. A
    value is the discounted reward still to come. The module is also an agent for `evaluate`.

    Args:
        source: "ppo", "generalist", or the folder or weights file of a run of ppo.
        game: A game's name, the path of its rules file, or its `Rules`.

    Raises:
        SolitaireError: If the source cannot be read, is no policy, or is for another game.
    """
    with needs_extra("train"):
        from solitaire_agents._training.torch_module import TorchPolicy

    rules = load_rules(game)
    return TorchPolicy(policy_weights(source, rules), rules)
