# The review through Google Vertex AI, with no stored key. Take the labels and artifacts from github-workflow.yml.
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

      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.REVIEW_GCP_PROVIDER }}
          service_account: ${{ vars.REVIEW_GCP_ACCOUNT }}

      - uses: your-org/stakeholder-review@main
        env:
          CLAUDE_CODE_USE_VERTEX: "1"
          ANTHROPIC_VERTEX_PROJECT_ID: ${{ vars.REVIEW_GCP_PROJECT }}
          CLOUD_ML_REGION: global
          # The model that `sonnet` stands for. Without this it may be an older one, with a smaller context window.
          ANTHROPIC_DEFAULT_SONNET_MODEL: ${{ vars.REVIEW_MODEL_ID }}
