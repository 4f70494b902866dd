site_name: solitaire-env
strict: true
use_directory_urls: false # so that the pages also open straight from the disk

theme:
  name: readthedocs
  highlightjs: false # it would come from another host
  navigation_depth: 2
extra_css: [site.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            filters: public
            inherited_members: true
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
            docstring_section_style: list
            docstring_options:
              returns_named_value: false
              returns_multiple_items: false

nav:
  - index.md
  - Guides:
      - guides/getting-started.md
      - guides/training.md
      - guides/evaluating.md
      - guides/benchmarks.md
      - guides/your-own-game.md
      - guides/search.md
      - guides/language-models.md
      - guides/libraries.md
      - guides/playing.md
  - Reference:
      - reference/gallery.md
      - reference/catalogue.md
      - reference/games.md
      - reference/generated-games.md
      - reference/environments.md
      - reference/reports.md
      - reference/benchmarks.md
      - reference/text.md
      - reference/results.md
      - reference/performance.md
      - reference/glossary.md
      - reference/api.md
  - internals.md
