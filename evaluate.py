"""`python evaluate.py` is `solitaire-evaluate`."""

from solitaire_agents._commands.evaluate import main

if __name__ == "__main__":
    main()
