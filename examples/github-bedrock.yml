# The review through Amazon Bedrock, with no stored key. Take the labels and artifacts from github-workflow.yml.
name: Review

on:
  pull_request:
    branches: [main]
  merge_group:

permissions:
  contents: read
  # To log in to the cloud account by OpenID Connect.
  id-token: write

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          # A private repository's receipts are fetched with this job's token, which can only read.
          persist-credentials: true

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.REVIEW_AWS_ROLE }}
          aws-region: us-east-1

      - uses: your-org/stakeholder-review@main
        env:
          CLAUDE_CODE_USE_BEDROCK: "1"
          # The model that `sonnet` stands for. Without this it may be an older one, with a smaller context window.
          ANTHROPIC_DEFAULT_SONNET_MODEL: ${{ vars.REVIEW_MODEL_ID }}
