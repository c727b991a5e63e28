# Fails when a pack is behind, or when a commit reached the default branch unreviewed. It calls no model.
name: Review upkeep

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  upkeep:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      # Your copy of this project, at a commit that you have read.
      REVIEW_SOURCE: https://github.com/your-org/stakeholder-review.git
      REVIEW_VERSION: main
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          # The audit fetches the receipts with this job's token.
          persist-credentials: true

      - name: Build review
        run: |
          git clone --quiet "$REVIEW_SOURCE" "$RUNNER_TEMP/review"
          cd "$RUNNER_TEMP/review"
          git checkout --quiet "$REVIEW_VERSION"
          npm ci --include=dev --ignore-scripts --no-audit --no-fund
          node scripts/build.js

      # A private pack needs the `env` of github-organisation.yml here too.
      - name: Check the packs
        run: node "$RUNNER_TEMP/review/dist/review.cjs" pack update --check

      # Tag the commit at which receipts began as review-start.
      - name: Audit the branch
        if: ${{ !cancelled() }}
        run: node "$RUNNER_TEMP/review/dist/review.cjs" audit review-start..HEAD
