"""What users are told is compiling, and how many seconds it takes on a middling CPU. Other entries are "the rules"."""

from solitaire_env._jit.declare import compiles

of_environment = compiles("an environment", 4)
of_simulator = compiles("the simulator", 6)
of_solver = compiles("the solver", 10)
of_hint = compiles("the fair hint", 5)
of_reranker = compiles("the fair hint's reranker", 8)
of_reranker_training = compiles("the training of a reranker", 12)
of_selfplay = compiles("self-play", 6)
