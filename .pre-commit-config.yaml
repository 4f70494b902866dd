# The version of ruff is that of constraints.txt, so that a commit is checked as CI will check it.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: python
        additional_dependencies: [ruff==0.17.8]
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: python
        additional_dependencies: [ruff==0.17.8]
        types: [python]
