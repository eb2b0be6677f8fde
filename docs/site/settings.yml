# Zensical's settings. build.py adds the navigation, which it takes from index.md.
site_name: bellgym
docs_dir: pages
site_dir: site
extra_css: [style.css]
extra:
  generator: false
  # Under this name, our own script replaces one that Zensical would load from the internet.
  polyfills: [iframe-worker.js]
theme:
  font: false
  icon:
    logo: lucide/route
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: lucide/sun, name: Switch to dark colours }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: lucide/moon, name: Switch to light colours }
markdown_extensions:
  - toc: { permalink: true, toc_depth: 2 }
  - pymdownx.betterem
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  search: {}
  offline: {}
  mkdocstrings:
    handlers:
      python:
        paths: [../..]
        options:
          docstring_section_style: list
          filters: ["!^_"]
          group_by_category: false
          line_length: 80
          members_order: source
          separate_signature: true
          show_labels: false
          show_root_full_path: false
          show_root_heading: true
          show_source: false
          show_symbol_type_heading: true
