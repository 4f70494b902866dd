"""`python train.py` is `solitaire-train`."""

from solitaire_agents._commands.train import main

if __name__ == "__main__":
    main()
