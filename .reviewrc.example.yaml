# Every key is optional. Copy what you need into .reviewrc.yaml; docs/policy.md is the reference.
version: 1

# Built-in policies: review:default, review:balanced, review:lean, review:strict, review:panel.
# Also ./a/path, an npm package, or git+<url>#<ref>. Leaving this out means review:default.
extends: [review:default]

# none: no reviewers | changed: what this push adds | all: the whole branch.
# One value, or one for each destination branch.
verify:
  "wip/**": none
  "release/*": all

# After a rejection. low: ask | medium: try up to 3 fixes, then ask | high: report, and let the push go
trust: low

# Have a second, independent call try to refute blocking findings. true: all | unsure: those nobody traced | false
confirm: unsure

# Files of written rules that reviewers get. This list replaces the default one.
conventions: [REVIEW.md, AGENTS.md, docs/STYLE.md]

# brief | full. Left out, the hook is brief and `review run` is full.
output: brief

claude:
  model: sonnet
  effort: medium
  timeoutSeconds: 270 # one deadline for the whole review
  budgetUsd: 5 # no call starts once this much is spent

# A larger push is refused before any call.
limits: { maxLines: 20000, maxCalls: 50 }

# true has the hook sign and push a receipt for each review.
receipts: { publish: false }

# In a monorepo, these folders may add reviewers and rules, each in a .reviewrc.yaml of its own.
# folders: [services/*]

# Not sent to reviewers, and always listed in the report. Adds to the inherited list.
ignore: ["*.snap", testdata/]

# Sets of globs, used as $name. A set that names itself adds to the inherited one.
paths:
  billing: [billing/, "!billing/docs/"]
  ui: [$ui, "*.liquid"]

reviewers:
  # Change an inherited reviewer key by key. `also` adds to its role.
  security: { model: opus, also: We never log tokens. }
  # Or add your own: `focus` is a short role, `prompt` names a Markdown file, `command` runs a program.
  copy:
    focus: Spelling, tone and clarity of the text that users see.
    files: [locales/] # pointed out to it first
    notPicked: No copy changed
    advisory: true # its findings are shown, but never block

# For each reviewer the last matching rule wins, and `require` always wins.
rules:
  - id: billing
    when: { anyFile: [$billing] }
    require: [security, legal]
    because: Billing code is in PCI scope
  - id: copy
    when: { anyFile: [locales/] }
    include: [copy]
    because: Text that users see changed
  - id: raw-sql
    when: { anyFile: ["*.py"], lines: ['\.raw\('] }
    include: [security, performance]
    because: Raw SQL changed
  - id: release
    when: { edits: [version], branch: ["release/*"] }
    include: [marketing]
    because: A release is going out

# The strictest matching rule wins. Reusing an inherited id needs `override`.
gate:
  - id: many-high
    override: true
    when: { minFindings: { high: 2 } }
    outcome: block

# Inherited rules to switch off.
disable: [word-api]

# `review policy test` runs these, with no model.
tests:
  - name: billing code needs legal, even under a docs label
    given: { commits: ["docs: tidy up"], files: [billing/tax.py] }
    expect: { includes: [security, legal], decidedBy: { legal: billing } }
  - name: two HIGH findings block
    given: { reviews: { quality: { verdict: CONCERNS, findings: [HIGH, HIGH] } } }
    expect: { status: REJECTED }
