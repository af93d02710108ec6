# Build with ./dev docs. scripts/site_hooks.py adds each page under its path in the repository.
site_name: sparx_widgets
site_description: See why a neural network decided, as a debate small enough to read.
docs_dir: docs/site
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [scripts/site_hooks.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, docs, notebooks, sparx_widgets]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  *
  !/docs/**/*.md
  !/reference/*.md

nav:
  - Home: README.md
  - Gallery:
      - Overview: docs/gallery/README.md
      - docs/gallery/table.md
      - docs/gallery/regression.md
      - docs/gallery/transformer.md
      - docs/gallery/sentence.md
      - docs/gallery/digit.md
      - docs/gallery/photo.md
  - Guide:
      - Use:
          - docs/widget.md
          - docs/reasons.md
          - docs/rules.md
          - docs/audit.md
          - docs/repair.md
          - docs/methods.md
          - docs/debates.md
          - docs/many.md
          - docs/saving.md
          - docs/warnings.md
          - docs/terms.md
      - Models:
          - docs/models.md
          - docs/traced.md
          - docs/predictors.md
          - docs/sequences.md
          - docs/text-and-pixels.md
          - docs/relevance.md
      - Evidence:
          - docs/benchmarks.md
          - docs/reproduction.md
  # The hooks add the lessons.
  - Course:
      - docs/teaching.md
  - API:
      - Overview: docs/api.md
      - reference/widgets.md
      - reference/compute.md
      - reference/results.md
      - reference/rest.md
      - CHANGELOG.md
  - Contribute:
      - CONTRIBUTING.md
      - docs/architecture.md

theme:
  name: material
  font: false
  favicon: assets/logo.svg
  logo: assets/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
extra_css: [assets/site.css]
extra_javascript: [assets/frames.js]

markdown_extensions:
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [griffe_inherited_docstrings]
            filters: ["!^_", "!^(pending|presenter)$"]
            inherited_members: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            show_symbol_type_heading: true
