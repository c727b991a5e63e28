# A worked pack for an organisation. Copy the folder to start your own; docs/guides/organisation.md is the guide.
version: 1
extends: [review:default]

trust: low
locked: [trust]

paths:
  pci: [billing/, payments/]
  migrations: ["**/migrations/*.sql"]

reviewers:
  dba: { prompt: reviewers/dba.md, files: [$migrations], notPicked: No migration changed }
  migration-lint: { command: [node, checks/migrations.mjs], notPicked: No migration changed }

languages:
  sql: { files: ["*.sql"], notes: languages/sql.md }

rules:
  - id: org-pci
    locked: true
    when: { anyFile: [$pci] }
    require: [security, legal]
    because: Payment code is in PCI scope
  - id: org-migrations
    when: { anyFile: [$migrations] }
    include: [dba, migration-lint]
    because: A migration changed

gate:
  # A locked rule only picks reviewers. This one makes their word count.
  - id: org-verdicts
    locked: true
    when: { anyVerdict: [REJECT, MISSING] }
    outcome: block
