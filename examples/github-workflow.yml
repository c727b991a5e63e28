# Copy to .github/workflows/review.yml, and make the job a required check. docs/ci.md has the details.
name: Review

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, synchronize, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

concurrency:
  group: review-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  # No `if` on this job: GitHub counts a skipped check as passed.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          # A private repository's receipts are fetched with this job's token, which can only read.
          persist-credentials: true

      # Your copy of this project, at a commit that you have read.
      - id: review
        uses: your-org/stakeholder-review@main
        with:
          # Add it as a Dependabot secret too: Dependabot's pull requests get no Actions secrets.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          # A label counts only in the run that it starts, so it never covers a later push. Nor may the author set it.
          # A pull request enters the merge queue only after this check has passed with its waivers.
          accept-waivers: >-
            ${{ github.event_name == 'merge_group'
            || github.event.action == 'labeled' && github.event.label.name == 'accept-waivers'
            && github.event.sender.login != github.event.pull_request.user.login }}
          # The way through an outage, for the logins in the variable REVIEW_MAINTAINERS (with spaces between).
          # The queue has no labels, so there an administrator sets a variable meanwhile.
          override: >-
            ${{ github.event_name == 'merge_group' && vars.REVIEW_QUEUE_OVERRIDE
            || github.event.action == 'labeled' && github.event.label.name == 'review-override'
            && github.event.sender.login != github.event.pull_request.user.login
            && contains(format(' {0} ', vars.REVIEW_MAINTAINERS), format(' {0} ', github.event.sender.login))
            && format('{0} set the label review-override', github.event.sender.login) || '' }}

      - if: always() && steps.review.outputs.reports != ''
        uses: actions/upload-artifact@v6
        with:
          name: review-${{ github.run_attempt }}
          path: ${{ steps.review.outputs.reports }}
