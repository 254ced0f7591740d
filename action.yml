name: clonelens
description: Fails when a change adds a copy of a function or a block, and reports copies that drift apart.
branding:
  icon: copy
  color: blue

inputs:
  base:
    description: >-
      The git ref to compare with. Without this and `baseline`, it is the pull request's base, or the commit
      before a push to the default or a protected branch, or else the default branch.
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
    # The job's own Python stays as it is. So the steps below have to tell this one where its library is.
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
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/clonelens"
        scripts="$RUNNER_TEMP/clonelens/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/clonelens/Scripts"
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check for copies
      shell: bash
      # Inputs reach the command only as variables, so they stay text.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
        BASELINE: ${{ inputs.baseline }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        PULL_BASE_BRANCH: ${{ github.event.pull_request.base.ref }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        BEFORE_PUSH: ${{ !github.event.created && github.event.before || '' }}
        FIRST_PUSHED: ${{ github.event.commits[0].id }}
        PUSHED_REF: ${{ github.ref }}
        IS_PROTECTED: ${{ github.ref_protected || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        ACTIVITY_TOKEN: ${{ github.token }}
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        PROFILE: ${{ inputs.profile }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        scripts="$RUNNER_TEMP/clonelens/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/clonelens/Scripts"
        # In a container the workspace belongs to another user, and checkout's trust in it ends with its step.
        count="${GIT_CONFIG_COUNT:-0}"
        export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=$PWD" GIT_CONFIG_COUNT=$((count + 1))

        commit() { git rev-parse --quiet --verify "$1^{commit}" || true; }
        has() { [ -n "$(commit "$1")" ]; }
        shares_history() { git merge-base HEAD "$1" > /dev/null 2>&1; }
        fetched() { has "$1" || git fetch --quiet --no-tags origin "$1"; }
        has_these_files() { has "$1" && [ "$(git rev-parse "$1^{tree}")" = "$(git rev-parse "HEAD^{tree}")" ]; }
        # The branch's commit before and after each push, newest first. Git does not record where a push began.
        pushes() {
          [ -z "$ACTIVITY_TOKEN" ] || "$scripts/python" -I - 2> /dev/null <<'END' | tr -d '\r'
        import json, os, urllib.parse, urllib.request
        query = urllib.parse.urlencode({"ref": os.environ["PUSHED_REF"], "per_page": 100})
        address = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/activity?".format_map(os.environ) + query
        request = urllib.request.Request(address)
        request.add_unredirected_header("Authorization", "Bearer " + os.environ["ACTIVITY_TOKEN"])
        for push in json.load(urllib.request.urlopen(request, timeout=30)):
            print(push["before"], push["after"])
        END
        }
        bases=() options=() range=...
        if [ -n "$BASE$BASELINE" ]; then
          [ -z "$BASE" ] || bases=("$BASE")
        elif [ -n "$EVENT_BASE" ]; then
          # The event's base can lag behind the merge that was checked out, and behind the branch.
          bases=("$EVENT_BASE")
          branch="refs/remotes/origin/$PULL_BASE_BRANCH"
          if [ -n "$PULL_HEAD" ] && [ "$(commit HEAD^2)" = "$PULL_HEAD" ]; then
            bases=("$(commit HEAD^1)")
          elif [ -n "$PULL_BASE_BRANCH" ] && has "$branch" && ! git merge-base --is-ancestor HEAD "$branch"; then
            bases=("origin/$PULL_BASE_BRANCH")
          fi
        elif [ -n "$BEFORE_PUSH" ] && [[ "$PUSHED_REF" = "refs/heads/$DEFAULT_BRANCH" || -n "$IS_PROTECTED" ]]; then
          # After a forced push no branch leads to the old commit, so checkout has not fetched it.
          fetched "$BEFORE_PUSH" || true
          before="$BEFORE_PUSH"
          if ! has "$before" && [ -n "$FIRST_PUSHED" ] && has "$FIRST_PUSHED^"; then before="$(commit "$FIRST_PUSHED^")"; fi
          # A push that changes no file must not turn a failure into a pass, so the last push that did is judged again.
          if has_these_files "$before"; then
            while read -r from to; do
              if [ "$to" = "$before" ] && has_these_files "$to" && fetched "$from" < /dev/null; then before="$from"; fi
            done <<< "$(pushes)"
          fi
          if has_these_files "$before"; then
            echo "::warning title=clonelens::This push changes no file, and GitHub did not say where the one before" \
              "it began. Only the last commit that changed a file is judged, so see that push's own result."
            while has "$before^" && has_these_files "$before"; do before="$(commit "$before^")"; done
          fi
          bases=("$before") options=(--no-merge-base) range=..
          # What another branch has merged from the default one is not its work.
          if [ "$PUSHED_REF" != "refs/heads/$DEFAULT_BRANCH" ] && shares_history "origin/$DEFAULT_BRANCH"; then
            shared="$(git merge-base HEAD "origin/$DEFAULT_BRANCH")"
            git merge-base --is-ancestor "$shared" "$before" || bases+=("$shared")
          fi
        else
          # All of a branch's work is judged at each push, so a copy fails until it is gone.
          bases=("origin/$DEFAULT_BRANCH")
        fi

        unset ACTIVITY_TOKEN
        annotations="$RUNNER_TEMP/clonelens-annotations.txt"
        : > "$annotations"
        options+=("--fail-on=$FAIL_ON" "--format=$FORMAT" "--output=${OUTPUT:-$GITHUB_STEP_SUMMARY}")
        options+=("--annotations=$annotations")
        for base in ${bases[@]+"${bases[@]}"}; do
          options+=("--base=$base")
          if [ -z "$BASE" ] && [ "$(commit "$base")" = "$(commit HEAD)" ]; then
            echo "::warning title=clonelens::This event brings no change to judge. Set base or baseline to compare with something."
          fi
          # A sparse checkout is a partial clone. This has git fetch the files that have changed.
          if [ "$(git config remote.origin.promisor)" = true ]; then
            git diff --no-ext-diff --no-textconv --shortstat --end-of-options "$base${range}HEAD" > /dev/null || true
          fi
        done
        [ -z "$BASELINE" ] || options+=("--baseline=$BASELINE")
        [ -z "$PROFILE" ] || options+=("--profile=$PROFILE")
        options+=(--)
        while IFS= read -r path; do
          [ -z "$path" ] || options+=("$path")
        done <<< "$PATHS"

        # The log quotes the repository's code, which must not be taken for commands to the runner.
        token="clonelens-$RANDOM$RANDOM$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$token"
        status=0
        "$scripts/clonelens" check "${options[@]}" 2>&1 || status=$?
        echo "::$token::"
        cat "$annotations"
        exit "$status"
