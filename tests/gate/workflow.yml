# The documented recipes, and every input of the action, for actionlint.
name: Copies
on: [pull_request, push]
permissions:
  contents: read
jobs:
  copies:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./
  code-scanning:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./
        with:
          format: sarif
          output: clonelens.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: always() && hashFiles('clonelens.sarif') != ''
        with:
          sarif_file: clonelens.sarif
          category: clonelens
  clonelens:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./
        with:
          base: origin/main
          paths: |
            server
            scripts
          fail-on: new,drift
          profile: fast
      - uses: ./
        with:
          baseline: clonelens-baseline.json
          format: sarif
          output: clonelens.sarif
