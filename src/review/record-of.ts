// Writes down a finished review as its record.

import { version } from '../../package.json';
import { type Entry, isLifted } from '../findings/entries.ts';
import { counts, highestSeverity, type Severity } from '../findings/finding.ts';
import { groundsOf, isSkippedByAll, type Outcome, type Reviewed } from '../findings/outcome.ts';
import { weakest } from '../findings/strength.ts';
import { hasExpired, waiverHash } from '../findings/waivers.ts';
import { pathsOf } from '../git/changed-file.ts';
import type { KeptFinding } from '../memory/ledger/rule.ts';
import {
  describeChange,
  pathHash,
  RECORD_VERSION,
  type Reading,
  type ReviewRecord,
  SKIPPED_BY_ALL,
} from '../memory/record.ts';
import { withoutAdvice } from '../policy/advisory.ts';
import type { Policy, Reviewer } from '../policy/policy.ts';
import { policyHash } from '../policy/policy-hash.ts';
import { digest } from '../system/digest.ts';
import type { Request } from './request.ts';
import type { Decided } from './stages/decide.ts';
import type { Planned } from './stages/plan.ts';

const COMMAND = { model: 'command', effort: 'none' };

/** `open` are the findings that the review leaves open, and `blocking` those among them that block. */
export async function recordOf(
  policy: Policy,
  { only, waivers: forThisRun = [] }: Pick<Request, 'only' | 'waivers'>,
  planned: Planned,
  { outcomes, entries }: Decided,
  { open, blocking }: { open: readonly KeptFinding[]; blocking: readonly KeptFinding[] },
): Promise<ReviewRecord> {
  const { change, selected, calls, assignments, judgementOf } = planned;
  const askedAbout = new Set([...blocking, ...selected.due.map(({ kept }) => kept)].map(({ key }) => key));

  async function readingOf(reviewer: Reviewer): Promise<Reading[]> {
    const outcome = outcomes.find((each) => each.reviewer === reviewer.id);
    const { extent } = assignments.find((each) => each.reviewer === reviewer.id) ?? {};
    if (outcome?.kind !== 'reviewed' || !extent) return [];
    const { id, model, effort, instructions } = calls.wantedOf(reviewer);
    const { answeredBy = { model, effort }, summary, skipReason, unreadable } = outcome.review;
    const own = open.filter((kept) => kept.reviewer === id);
    const judged = own
      .filter(({ key, raisedOn }) => askedAbout.has(key) || raisedOn === change.range.tip)
      .map((kept) => judgementOf(kept, calls.briefingOf(reviewer)));
    return [
      {
        id,
        ...(reviewer.command ? COMMAND : answeredBy),
        instructions,
        ...extent,
        advisory: reviewer.advisory || undefined,
        ...whatIsLeft(outcome, entries),
        findings: own.map(({ key }) => key),
        judged: await Promise.all(judged),
        local: { askedFor: { model, effort }, summary, skipReason, unreadable },
      },
    ];
  }

  // Reviewers are shown the waivers on the changed files, and so may not have raised a finding again.
  const paths = new Set([...change.files.flatMap(pathsOf), ...entries.flatMap(({ waiver }) => waiver?.file ?? [])]);
  const waivers = change.waivers.accepted.filter(
    (waiver) => paths.has(waiver.file) && !hasExpired(waiver, change.waivers.today) && !forThisRun.includes(waiver),
  );
  const refuters = open.flatMap(({ lifted }) => lifted?.refuter ?? []);
  const refutedBy = weakest(refuters);
  const isSkipped = isSkippedByAll(outcomes);
  return {
    version: RECORD_VERSION,
    time: new Date().toISOString(),
    tool: version,
    ...describeChange(change),
    policy: policyHash(policy),
    packs: policy.packs ?? [],
    plan: calls.planHash,
    conventions: { hash: digest(calls.conventions), commit: change.rulesFrom },
    hadCode: selected.reviewable.length > 0,
    leftOut: selected.ignored.map(({ file }) => pathHash(file.path)),
    reviewers: isSkipped ? [] : (await Promise.all(policy.reviewers.map(readingOf))).flat(),
    refutedBy: refutedBy && { ...refutedBy, ofTraced: refuters.some(({ ofTraced }) => ofTraced) },
    waivers: [...new Set(waivers.map(waiverHash))],
    shortfall: only ? 'its run used --only' : (missingVerdicts(outcomes) ?? (isSkipped ? SKIPPED_BY_ALL : undefined)),
    messages: calls.messageHashes,
  };
}

/** A verdict, and what is left of its findings after waivers, overrides and second opinions. */
function whatIsLeft({ reviewer, review }: Reviewed, entries: readonly Entry[]) {
  const left = entries
    .filter((entry) => !isLifted(entry))
    .map(({ findings }) => findings.flatMap((each) => (each.reviewer === reviewer ? [each.finding] : [])));
  const grounds = new Set(groundsOf(review));
  const count = (severity: Severity) => left.filter((each) => highestSeverity(each.filter(counts)) === severity).length;
  return {
    verdict: review.verdict,
    lifted: grounds.size > 0 && !left.flat().some((finding) => grounds.has(finding)),
    counts: { critical: count('CRITICAL'), high: count('HIGH'), medium: count('MEDIUM') },
  };
}

function missingVerdicts(outcomes: readonly Outcome[]): string | undefined {
  const missing = withoutAdvice(outcomes).filter(({ kind }) => kind === 'missing');
  return missing.length > 0 ? `${missing.map(({ reviewer }) => reviewer).join(', ')} gave no verdict` : undefined;
}
