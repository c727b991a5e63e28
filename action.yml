name: Stakeholder review
description: Review a pull request or push under the policy of its base branch

inputs:
  anthropic-api-key:
    description: The key for Claude Code. Leave it out if the job's environment logs Claude Code in some other way
    default: ""
  policy-from:
    description: The commit whose policy applies. By default the base branch
    default: ""
  require-pack:
    description: Packs that apply whether or not the repository extends them, one a line
    default: ""
  accept-waivers:
    description: Whether the waivers that the change adds count, true or false
    default: "false"
  allow-command:
    description: Command reviewers from packs that may run, one id a line
    default: ""
  override:
    description: A reason to pass although the review blocks. It is recorded, and lifts no rule that is not waivable
    default: ""
  signing-key:
    description: A private SSH key with no passphrase. With it, a run that passes publishes a receipt
    default: ""
  cache:
    description: Whether verdicts are kept between runs, true or false
    default: "true"
  claude-version:
    description: The version of Claude Code to install
    default: 2.1.358

outputs:
  reports:
    description: The folder that holds the reports. Empty if there was no review
    value: ${{ steps.review.outputs.reports }}
  json:
    description: The path of the JSON report. Empty if there was no review
    value: ${{ steps.review.outputs.json }}
  sarif:
    description: The path of the SARIF report. Empty if there was no review
    value: ${{ steps.review.outputs.sarif }}
  markdown:
    description: The path of the Markdown report. Empty if there was no review
    value: ${{ steps.review.outputs.markdown }}

runs:
  using: composite
  steps:
    # npm never runs in the workspace, where the change could have put an .npmrc.
    - id: install
      name: Build review and install Claude Code
      shell: bash
      env:
        CLAUDE_VERSION: ${{ inputs.claude-version }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        node scripts/build.js
        mkdir -p "$RUNNER_TEMP/review-claude"
        cd "$RUNNER_TEMP/review-claude"
        npm install --prefix . --ignore-scripts --no-audit --no-fund "@anthropic-ai/claude-code@$CLAUDE_VERSION"
        node node_modules/@anthropic-ai/claude-code/install.cjs

    - id: prepare
      name: Find the change
      shell: bash
      env:
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        KEEP: ${{ inputs.cache }}
        # Under pull_request, a fork's own jobs can write to the cache that this one would read.
        FORK_WRITES_CACHE: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
      run: |
        # Under pull_request_target the change is not checked out, and its objects are all that review needs.
        if [ -n "$HEAD_SHA" ] && ! git cat-file -e "$HEAD_SHA" 2>/dev/null; then
          git fetch --quiet --no-tags --no-recurse-submodules origin "$HEAD_SHA"
        fi
        store="$(git rev-parse --path-format=absolute --git-common-dir)/review"
        # A self-hosted runner keeps what earlier jobs left there.
        rm -rf "$store"
        if [ "$KEEP" = true ] && [ "$FORK_WRITES_CACHE" != true ]; then
          echo "store=$store" >> "$GITHUB_OUTPUT"
        fi

    - id: restore
      name: Restore earlier verdicts
      if: steps.prepare.outputs.store != ''
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ steps.prepare.outputs.store }}/cache
          ${{ steps.prepare.outputs.store }}/findings
          ${{ steps.prepare.outputs.store }}/ranges
        key: review-${{ github.event.pull_request.number || github.ref }}:${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: "review-${{ github.event.pull_request.number || github.ref }}:"

    - id: review
      name: Review
      shell: bash
      env:
        API_KEY: ${{ inputs.anthropic-api-key }}
        POLICY_FROM: ${{ inputs.policy-from }}
        REQUIRE_PACK: ${{ inputs.require-pack }}
        ACCEPT_WAIVERS: ${{ inputs.accept-waivers }}
        ALLOW_COMMAND: ${{ inputs.allow-command }}
        OVERRIDE: ${{ inputs.override }}
        SIGNING_KEY: ${{ inputs.signing-key }}
        BASE_BRANCH: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        BEFORE: ${{ github.event.before }}
      run: |
        review() { node "$GITHUB_ACTION_PATH/dist/review.cjs" "$@"; }
        export REVIEW_CLAUDE="${REVIEW_CLAUDE:-$RUNNER_TEMP/review-claude/node_modules/.bin/claude}"
        if [ -n "$API_KEY" ]; then export ANTHROPIC_API_KEY="$API_KEY"; fi
        unset API_KEY

        if [ -n "$POLICY_FROM" ]; then
          policy="$POLICY_FROM"
        elif [ -n "$BASE_BRANCH" ]; then
          policy="refs/remotes/origin/${BASE_BRANCH#refs/heads/}"
        elif [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ] && [ -n "${BEFORE//0/}" ]; then
          # The default branch already holds the push.
          policy="$BEFORE"
        else
          policy="refs/remotes/origin/$DEFAULT_BRANCH"
        fi
        slug="ci-$GITHUB_RUN_ID"
        flags=("--policy-from=$policy" "--slug=$slug")
        while read -r pack; do
          if [ -n "$pack" ]; then flags+=("--require-pack=$pack"); fi
        done <<< "$REQUIRE_PACK"
        while read -r id; do
          if [ -n "$id" ]; then flags+=("--allow-command=$id"); fi
        done <<< "$ALLOW_COMMAND"
        if [ "$ACCEPT_WAIVERS" = true ]; then flags+=(--accept-waivers); fi
        # An expression such as `a && 'reason'` gives the word false when it does not hold.
        if [ -n "$OVERRIDE" ] && [ "$OVERRIDE" != false ]; then flags+=("--override=$OVERRIDE"); fi
        if [ -n "$SIGNING_KEY" ]; then
          REVIEW_SIGNING_KEY="$(mktemp "$RUNNER_TEMP/review-key-XXXXXX")"
          export REVIEW_SIGNING_KEY
          trap 'rm -f "$REVIEW_SIGNING_KEY"' EXIT
          printf '%s\n' "$SIGNING_KEY" > "$REVIEW_SIGNING_KEY"
          flags+=(--publish)
        fi
        unset SIGNING_KEY

        status=0
        review run --format github "${flags[@]}" || status=$?
        reports="$(mktemp -d "$RUNNER_TEMP/review-XXXXXX")"
        for format in json sarif markdown; do
          # An error, or a range with no commits, leaves no run to show.
          review show "$slug" --format "$format" --output "$reports/review.$format" 2>/dev/null || break
          echo "$format=$reports/review.$format" >> "$GITHUB_OUTPUT"
        done
        if [ -e "$reports/review.json" ]; then echo "reports=$reports" >> "$GITHUB_OUTPUT"; fi
        exit "$status"

    # Also after a rejection, which is when the next run has most to build on.
    - id: save
      name: Save the verdicts
      if: always() && steps.restore.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ steps.prepare.outputs.store }}/cache
          ${{ steps.prepare.outputs.store }}/findings
          ${{ steps.prepare.outputs.store }}/ranges
        key: ${{ steps.restore.outputs.cache-primary-key }}
