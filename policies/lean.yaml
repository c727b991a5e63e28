# The fewest calls, on a cheap model: most pushes get one reviewer, who looks for bugs.
# Security still comes for every word, file and line that calls it in the default policy, but not for the kind of work.
version: 1
extends: [review:default]

claude: { model: haiku }

reviewers:
  # It comes only when there is a reason, and its misses cost the most.
  security: { model: sonnet }
  requirements: { notPicked: The lean policy asks it only about changes with no code }
  architect: { notPicked: Left out by the lean policy }
  tester: { notPicked: Left out by the lean policy }
  performance: { notPicked: The lean policy asks it only about performance work }
  ux: { notPicked: Left out by the lean policy }
  accessibility: { notPicked: Left out by the lean policy }
  sales: { notPicked: Left out by the lean policy }
  marketing: { notPicked: Left out by the lean policy }
  legal: { notPicked: No legal text or dependency changed }

rules:
  # Not `require`: on a push of documentation alone, requirements takes its place.
  - id: always
    override: true
    include: [quality]
    because: Someone looks for bugs in every change
  - id: type-performance
    override: true
    when: { type: [performance] }
    include: [performance]
    because: This is performance work
  - id: word-api
    override: true
    when: { keywords: [API, endpoint, public] }
    include: [security]
    because: A public interface is mentioned
  - id: only-tests
    override: true
    when: { allFiles: [$tests] }
    only: [quality]
    because: Only tests changed
  - id: only-dependencies
    override: true
    when: { edits: [dependencies, new-dependencies] }
    only: [security]
    because: Only dependencies changed
  - id: lean-code
    when: { anyFile: [$source, $code], edits: [code] }
    require: [quality]
    because: Code is never left without someone who looks for bugs

disable:
  - type-docs
  - type-refactor
  - type-bugfix
  - type-other
  - word-legal
  - word-ui
  - word-internal
  - focus-commercial
  - code-quality
  - docs-with-code
  - file-ui
  - file-tests
  - file-algorithms
  - lines-slow
  - lines-speed-up
