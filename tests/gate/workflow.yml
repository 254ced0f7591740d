# Uses every input of the action, for actionlint.
name: Copies
on: [pull_request, push]
permissions:
  contents: read
jobs:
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
