name: clonelens
description: Fails when a change adds a copy of a function, or changes one copy and not its twins.
branding:
  icon: copy
  color: blue

inputs:
  base:
    description: >-
      The git ref to compare with. Without this and `baseline`, it is the pull request's base, or the commit
      before the push, or else the default branch.
    required: false
  baseline:
    description: A baseline file to compare with, in place of a git ref.
    required: false
  paths:
    description: The files and folders to judge, one on each line.
    required: false
  fail-on:
    description: "`new`, `drift` or `new,drift`."
    default: new
  profile:
    description: "`fast`, `default` or `deep`. Without it, the repository's settings decide."
    required: false
  format:
    description: The format of `output`, such as `sarif`. The log always has the text.
    default: markdown
  output:
    description: The report's file. Without it, the report goes to the job's summary.
    required: false

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install clonelens
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/clonelens"
        scripts="$RUNNER_TEMP/clonelens/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/clonelens/Scripts"
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check for copies
      shell: bash
      # Inputs reach the command only as variables, so they stay text.
      env:
        BASE: ${{ inputs.base }}
        BASELINE: ${{ inputs.baseline }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ !github.event.created && !github.event.forced && github.event.before || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        PROFILE: ${{ inputs.profile }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        scripts="$RUNNER_TEMP/clonelens/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/clonelens/Scripts"
        options=("--fail-on=$FAIL_ON" "--format=$FORMAT" "--output=${OUTPUT:-$GITHUB_STEP_SUMMARY}")
        [ -n "$BASE$BASELINE" ] || BASE="${EVENT_BASE:-${BEFORE_PUSH:-origin/$DEFAULT_BRANCH}}"
        [ -z "$BASE" ] || options+=("--base=$BASE")
        [ -z "$BASELINE" ] || options+=("--baseline=$BASELINE")
        [ -z "$PROFILE" ] || options+=("--profile=$PROFILE")
        options+=(--)
        while IFS= read -r path; do
          [ -z "$path" ] || options+=("$path")
        done <<< "$PATHS"
        "$scripts/clonelens" check "${options[@]}"
