- id: clonelens
  name: clonelens
  description: Fails when a commit adds a copy of a function.
  language: python
  entry: clonelens check --staged
  args: [--base=HEAD, --profile=fast, --]
  files: '(?i)\.(c|c\+\+|cc|cjs|cpp|cs|cts|cxx|go|h|h\+\+|hh|hpp|hxx|inl|ipp|java|js|jsx|kt|kts|mjs|mts|php|phtml|py|pyw|rake|rb|rs|swift|tpp|ts|tsx)$'
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
