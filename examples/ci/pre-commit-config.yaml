# Copy to .pre-commit-config.yaml. It uses the `sabline` on PATH.
repos:
  - repo: local
    hooks:
      - id: sabline-fmt
        name: Sabline scripts are formatted
        entry: sabline fmt --check
        language: system
        files: \.vel$
      - id: sabline-check
        name: Sabline scripts compile
        entry: sabline check
        language: system
        files: \.vel$
      - id: sabline-capabilities
        name: Sabline scripts touch no more than the baseline
        entry: sabline capabilities check
        language: system
        files: \.vel$|^sabline\.capabilities$
        pass_filenames: false
