import { confidenceIn, type Entry, isEarlier, isOnlyQuestion, isSecret, reviewersOf } from '../findings/entries.ts';
import { canObject, type Doubt, highestSeverity, isQuestion, type Place, SEVERITIES } from '../findings/finding.ts';
import { findingsOf, hasRead, type Outcome, unlistedOf, verdictOf } from '../findings/outcome.ts';
import { overrideIn, passedBy, type Run } from '../memory/run.ts';
import { blockers, blockingEntries, type Trigger } from '../policy/gate.ts';
import { describeOrigin } from '../policy/policy.ts';
import type { LeftOut } from '../policy/selection/ignore.ts';
import { groupBy } from '../system/group-by.ts';
import { plural, someOf, withCommas } from '../system/words.ts';

const DOUBTS: Record<Doubt, string> = {
  'no-such-file': 'Unverified: the pushed commit has no such file.',
  'no-such-quote': 'Unverified: the quoted code is not in this file.',
  'no-such-line': 'Unverified: the file has no such line.',
  'outside-change': 'This code is outside the change.',
  'removed-code': 'The change removes this code.',
};

export const where = ({ file, line }: Place): string => (line === null ? file : `${file}:${line}`);

export const adviceOn = ({ findings }: Entry): string[] => [
  ...new Set(findings.map(({ finding }) => finding.recommendation).filter(Boolean)),
];

const marked = (text: string, { advisory }: Entry | Outcome) => (advisory ? `${text} [advisory]` : text);

export const howLifted = ({ waiver, overridden }: Entry): string =>
  waiver?.state === 'active' ? 'waived' : overridden === undefined ? 'refuted' : 'overridden';

export const gradeOf = (entry: Entry): string =>
  marked(isOnlyQuestion(entry) ? `Question, ${entry.severity} if true` : entry.severity, entry);

/** How far the gate goes by an entry, where its severity does not tell. */
function weightRemark(entry: Entry): string | undefined {
  if (entry.advisory) return 'From an advisory reviewer. It does not count at the gate.';
  const findings = entry.findings.map(({ finding }) => finding);
  const asserted = highestSeverity(findings.filter((finding) => !isQuestion(finding)));
  if (asserted === entry.severity)
    return confidenceIn(entry) === 'likely' ? 'Likely, but not traced through the code.' : undefined;
  if (findings.some((finding) => isQuestion(finding) && canObject(finding)))
    return "A question, but its reviewer's own verdict rests on it.";
  return asserted
    ? `${entry.severity} only as a question. It counts at the gate as ${asserted}.`
    : 'A question: it is only possible, and does not count at the gate.';
}

/** What else a reader must know to weigh an entry. */
export function remarksOn(entry: Entry): string[] {
  const { doubt, waiver, confirmation } = entry;
  const until = waiver?.until ? ` until ${waiver.until}` : '';
  const waivers = {
    active: `Waived${waiver?.by ? ` by ${waiver.by}` : ''}${until}`,
    expired: `Its waiver expired on ${waiver?.until}`,
    proposed: 'This change adds a waiver, which counts only with --accept-waivers',
  };
  const confirmations = {
    confirmed: 'Confirmed by a second opinion',
    refuted: 'Refuted by a second opinion',
    failed: 'No second opinion, so it still counts',
  };
  const weight = weightRemark(entry);
  return [
    ...(weight ? [weight] : []),
    ...(isEarlier(entry) ? ['Raised in an earlier run, and still open.'] : []),
    ...(entry.overridden === undefined
      ? []
      : [`Overridden in an earlier push${entry.overridden && `: ${entry.overridden}`}`]),
    ...(doubt ? [DOUBTS[doubt]] : []),
    ...(waiver ? [`${waivers[waiver.state]}: ${waiver.reason}`] : []),
    ...(confirmation ? [`${confirmations[confirmation.result]}: ${confirmation.reason}`] : []),
  ];
}

/** Such as `1 CRITICAL, 2 HIGH, 1 question`. */
export function tally(outcome: Outcome): string {
  const findings = findingsOf(outcome);
  const questions = findings.filter(isQuestion).length;
  const bySeverity = SEVERITIES.flatMap((severity) => {
    const listed = findings.filter((finding) => finding.severity === severity && !isQuestion(finding));
    const count = listed.length + unlistedOf(outcome, severity);
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  return [...bySeverity, ...(questions > 0 ? [plural(questions, 'question')] : [])].join(', ');
}

/** A reviewer who is listed only for an open warning has approved nothing. */
export const isNotAsked = (outcome: Outcome): boolean =>
  outcome.kind === 'reviewed' && outcome.source === 'ledger' && outcome.review.verdict === 'APPROVE';

export const verdictToken = (outcome: Outcome): string => marked(verdictWithCounts(outcome), outcome);

function verdictWithCounts(outcome: Outcome): string {
  if (outcome.kind === 'missing') return 'MISSING (no verdict)';
  const { verdict, findings, skipReason } = outcome.review;
  const gravest = highestSeverity(findings);
  if (isNotAsked(outcome)) return `not asked (${tally(outcome) || 'no finding'} open)`;
  if (verdict === 'SKIP') return `SKIP (${skipReason?.replace(/\s+/g, ' ')})`;
  if (outcome.review.unlisted && tally(outcome)) return `${verdict} (${tally(outcome)})`;
  if (verdict === 'REJECT' || !gravest) return `${verdict} (${plural(findings.length, 'finding')})`;
  const isMinor = verdict === 'APPROVE' && gravest === 'MEDIUM' && !findings.some(isQuestion);
  return `${verdict} (${isMinor ? `${findings.length} minor` : tally(outcome)})`;
}

const capitalized = (id: string) => (id === 'ux' ? 'UX' : id.charAt(0).toUpperCase() + id.slice(1));

export const summaryLine = ({ outcomes, skipped }: Run): string =>
  outcomes.map((outcome) => `${capitalized(outcome.reviewer)}: ${verdictToken(outcome)}`).join(' | ') ||
  (skipped ?? 'No reviewer was picked');

/** Said whenever a run could be mistaken for a review that it was not. */
export function nobodyReadNote(run: Run): string | undefined {
  const { outcomes, skipped, decision } = run;
  const reviewers = outcomes.filter((each) => each.kind === 'missing' || !['scan', 'ledger'].includes(each.source));
  if (skipped || decision.triggers.some(({ rule }) => rule === 'no-reviewer')) return undefined;
  if (!passedBy(run) && reviewers.length === 0) return undefined;
  if (reviewers.every((outcome) => verdictOf(outcome) === 'SKIP'))
    return 'NOTE: No perspectives reviewed — all skipped';
  const offline = reviewers.filter((outcome) => outcome.kind === 'missing' && outcome.cause === 'offline');
  const anyRead = reviewers.some((outcome) => !['SKIP', 'MISSING'].includes(verdictOf(outcome)));
  return offline.length > 0 && !anyRead
    ? 'NOTE: Offline — no model reviewed anything. Only the secret scan ran.'
    : undefined;
}

export function describeTrigger({
  rule,
  about,
  reviewers,
  entries,
  because,
  origin,
  lockedBy,
  waivable,
}: Trigger): string {
  if (about === 'waivers')
    return `${rule}: the change adds waivers, which a maintainer has to accept with --accept-waivers`;
  if (about === 'policy') return `${rule}: a policy cannot be loaded`;
  const found = plural(entries.length, about === 'secret' ? 'possible secret' : 'finding');
  const whose = about === 'missing' ? 'no verdict from' : 'the verdict of';
  const what =
    reviewers.length > 0
      ? `${whose} ${reviewers.join(', ')}`
      : about === 'missing'
        ? 'nobody was picked for this code'
        : found;
  const source = [origin && describeOrigin(origin), lockedBy && `locked by ${lockedBy}`, !waivable && 'not waivable']
    .filter(Boolean)
    .join(', ');
  return `${rule}: ${what}${because ? `. ${because}` : ''}${source ? ` (${source})` : ''}`;
}

export const blockerLines = ({ decision }: Run): string[] =>
  blockers(decision).map((trigger) => `Gate rule ${describeTrigger(trigger)}`);

/** What a run comes to, in a word or two. It is not called approved if nobody read it, nor rejected if it goes. */
export function statusWord(run: Run): string {
  if (overrideIn(run) !== undefined) return 'OVERRIDDEN';
  return passedBy(run) && !run.outcomes.some(hasRead) ? 'NOTHING REVIEWED' : run.decision.status;
}

export const statusSign = (run: Run): '✓' | '⚠' | '✗' =>
  !passedBy(run) ? '✗' : statusWord(run) === 'APPROVED' ? '✓' : '⚠';

/** What blocks a run, such as `2 findings and no verdict from security`. */
export function whyBlocked({ decision, entries, outcomes }: Run): string {
  const blocking = blockingEntries(decision, entries);
  const [secrets, findings] = [blocking.filter(isSecret), blocking.filter((entry) => !isSecret(entry))];
  const whose = (about: Trigger['about']) => [
    ...new Set(blockers(decision).flatMap((each) => (each.about === about ? each.reviewers : []))),
  ];
  const objectors = whose('findings').filter((id) => !findings.some((entry) => reviewersOf(entry).includes(id)));
  const isTooLarge = outcomes.some((each) => each.kind === 'missing' && each.cause === 'over-limit');
  const reasons = [
    secrets.length > 0 && plural(secrets.length, 'possible secret'),
    findings.length > 0 &&
      `${plural(findings.length, 'finding')} by ${someOf([...new Set(findings.flatMap(reviewersOf))], 3)}`,
    objectors.length > 0 && `the verdict of ${someOf(objectors, 3)}`,
    whose('missing').length > 0 &&
      (isTooLarge ? 'the change is too large' : `no verdict from ${someOf(whose('missing'), 3)}`),
  ];
  return reasons.filter(Boolean).join(', and ') || blockers(decision).map(describeTrigger)[0] || 'its review failed';
}

/** Why a rejected push goes all the same, or does not although the user tried. */
export function overrideNote(run: Run): string | undefined {
  const why = passedBy(run);
  if (why === 'override') return `Overridden, on the record: ${run.override}`;
  if (why === 'trust') return 'Not blocked, because trust is high.';
  return !why && run.override ? 'The override has no effect on a rule that is not waivable.' : undefined;
}

export function leftOutLines({ coverage: { leftOut } }: Run, mostNames: number): string[] {
  const ruleOf = ({ rule, origin }: LeftOut) => (origin ? `${rule} (${describeOrigin(origin)})` : rule);
  const namesOf = (files: LeftOut[]) => files.map(({ file }) => file);
  return [...groupBy(leftOut, ruleOf)].map(
    ([rule, files]) => `Left out by ${rule}: ${someOf(namesOf(files), mostNames)}`,
  );
}

export const elidedLines = ({ coverage: { elided = [] } }: Run, mostNames: number): string[] =>
  elided.length > 0 ? [`Images and other media in base64 are elided in: ${someOf(elided, mostNames)}`] : [];

export function coverageLines(run: Run, mostNames: number): string[] {
  const { reviewed, unreviewed, changedLines, parts } = run.coverage;
  const size = `${plural(changedLines, 'changed line')}${parts > 1 ? `, in ${parts} parts` : ''}`;
  const unread =
    unreviewed.length > 0
      ? `Not reviewed: ${someOf(unreviewed, mostNames)}.`
      : 'Nothing was reviewed: every changed file is left out by a rule.';
  return [
    reviewed.length > 0 ? `Reviewed ${plural(reviewed.length, 'file')} (${size}).` : unread,
    ...leftOutLines(run, mostNames),
    ...elidedLines(run, mostNames),
  ];
}

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

export const cachedReviewers = ({ outcomes }: Pick<Run, 'outcomes'>): string[] =>
  outcomes.flatMap((outcome) =>
    outcome.kind === 'reviewed' && ['cache', 'earlier-pushes', 'receipt'].includes(outcome.source)
      ? [outcome.reviewer]
      : [],
  );

export type Spending = Pick<Run, 'outcomes' | 'usage' | 'durationMs'>;

export function usageLine(run: Spending): string {
  const { calls, inputTokens, cacheWriteTokens, cacheReadTokens, outputTokens, costUsd } = run.usage;
  const cached = cachedReviewers(run).length;
  const tokens = `${withCommas(inputTokens + cacheWriteTokens + cacheReadTokens)} tokens in (${withCommas(cacheReadTokens)} from the prompt cache), ${withCommas(outputTokens)} out`;
  return [
    plural(calls, 'model call'),
    cached > 0 && `${cached} cached`,
    calls > 0 && tokens,
    calls > 0 && dollars(costUsd),
    `${(run.durationMs / 1000).toFixed(1)} s`,
  ]
    .filter(Boolean)
    .join(' · ');
}
