- id: clonelens
  name: clonelens
  description: Fails when a commit adds a copy of a function.
  language: python
  entry: clonelens check
  args: [--base=HEAD, --profile=fast, --]
  files: '(?i)\.(c|c\+\+m?|ccm?|cjs|cppm?|cs|cts|cuh?|cxxm?|go|h|h\+\+|hh|hpp|hxx|inl|ipp|ixx|java|js|jsx|kt|kts|mjs|mpp|mts|mxx|php|phtml|py|pyw|rake|rb|rs|swift|tcc|tpp|ts|tsx|txx)$'
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
