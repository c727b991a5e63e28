// The parts that the full and the brief report share.

import { isQuestion } from '../findings/finding.ts';
import { type Cause, hasRead, type Outcome } from '../findings/outcome.ts';
import { overrideIn, passedBy, type Run } from '../memory/run.ts';
import { type Row, rows, type Style, table } from './layout.ts';
import type { missingByCause } from './missing.ts';
import {
  describeTrigger,
  leftOutLines,
  overrideNote,
  statusSign,
  statusWord,
  summaryLine,
  whyBlocked,
} from './phrases.ts';

export const MAX_NAMES = 12;

export function markOf(outcome: Outcome, { colors }: Style): { mark: string; paint: (text: string) => string } {
  if (outcome.kind === 'missing') {
    // The report already shows the secret in red, and offline is the user's own choice.
    const isHarmless = outcome.advisory || outcome.cause === 'offline' || outcome.cause === 'secret';
    return { mark: '?', paint: isHarmless ? colors.dim : colors.red };
  }
  const { verdict, findings } = outcome.review;
  if (verdict === 'REJECT')
    return outcome.advisory ? { mark: '⚠', paint: colors.yellow } : { mark: '✗', paint: colors.red };
  if (verdict === 'CONCERNS' || findings.some((finding) => finding.severity === 'HIGH' && !isQuestion(finding)))
    return { mark: '⚠', paint: colors.yellow };
  return verdict === 'SKIP' ? { mark: '–', paint: colors.dim } : { mark: '✓', paint: colors.green };
}

const paintFor = (sign: string, { colors }: Style) =>
  sign === '✗' ? colors.red : sign === '⚠' ? colors.yellow : colors.green;

/** The first line of a push: whether it goes, and why. `runs` are those of its refs so far. */
export function pushHeadline(runs: readonly Run[], hasSeveral: boolean, style: Style): Row {
  const row = (sign: string, text: string) => ({
    lead: `${sign} `,
    text,
    paintLead: paintFor(sign, style),
    paint: style.colors.bold,
  });
  const of = (run: Run) => (hasSeveral ? ` (${run.target.label})` : '');
  const blocked = runs.find((run) => !passedBy(run));
  if (blocked) return row('✗', `Push blocked: ${whyBlocked(blocked)}${of(blocked)}`);
  const overridden = runs.find((run) => overrideIn(run) !== undefined);
  if (overridden) {
    const how = passedBy(overridden) === 'trust' ? 'because trust is high' : 'by your override';
    return row('⚠', `Push allowed ${how}, despite ${whyBlocked(overridden)}${of(overridden)}`);
  }
  const reviewed = runs.filter((run) => run.outcomes.some(hasRead));
  const isUnread = runs.some(
    (run) => !reviewed.includes(run) && run.coverage.unreviewed.length + run.coverage.leftOut.length > 0,
  );
  if (reviewed.length === 0) return row(isUnread ? '⚠' : '✓', 'Push allowed, with nothing reviewed');
  if (isUnread) return row('⚠', 'Push allowed: nothing blocks, but not all of it was reviewed');
  return runs.every((run) => run.decision.status === 'APPROVED')
    ? row('✓', 'Push allowed: the review approved it')
    : row('⚠', 'Push allowed: the review only warns');
}

export function statusRow(run: Run, style: Style, facts = '', opening = ''): Row {
  const { bold, dim } = style.colors;
  const paint = paintFor(statusSign(run), style);
  const status = `${statusSign(run)} ${opening}Review complete: ${statusWord(run)}`;
  const emphasised = (text: string) => bold(paint(text));
  return facts
    ? { lead: `${status} `, text: facts.trim(), paintLead: emphasised, paint: dim }
    : { text: status, paint: emphasised };
}

export const replyRows = ({ replies = [] }: Run, { colors }: Style): Row[] =>
  replies.map(({ id, reviewer, result, reason }) => ({
    lead: `${reviewer} ${result === 'upheld' ? 'kept' : 'withdrew'} ${id}: `,
    text: reason,
    paintLead: result === 'upheld' ? colors.red : colors.green,
  }));

export const summaryRow = (run: Run): Row => ({ text: summaryLine(run), breakAfter: /(?<= \| )/ });

export const noticeRows = ({ notices }: Pick<Run, 'notices'>, { colors: { dim } }: Style): Row[] =>
  notices.map((text) => ({ lead: 'Note: ', text, paintLead: dim, paint: dim }));

type MissingGroup = ReturnType<typeof missingByCause>[number];

export const absenceRows = ({ cause, reviewers }: MissingGroup, { colors }: Style): Row[] =>
  (cause === 'secret' ? [] : reviewers).map((id) => ({
    text: `Perspective ${id} did not return a verdict`,
    paint: cause === 'offline' ? colors.dim : colors.red,
  }));

/** The remedies for these causes loosen the gate, so an agent is not given them. */
const FOR_A_PERSON: Cause[] = ['not-allowed', 'denied', 'over-limit'];
const ASK_A_PERSON = 'Tell the user. `review status`, in a terminal of their own, shows what they can do.';

export const causeRows = ({ cause, why, remedy }: MissingGroup, { colors, isForAgent }: Style): Row[] =>
  table(
    [
      ['Cause:', why],
      ['Remedy:', isForAgent && FOR_A_PERSON.includes(cause) ? ASK_A_PERSON : remedy],
    ],
    { paintLead: colors.bold },
    '',
  );

/** The gate rules that gave the run its status, and why a rejected push goes all the same. */
export function gateRows(run: Run, style: Style): Row[] {
  const { status, triggers } = run.decision;
  const note = overrideNote(run);
  const lead = status !== 'REJECTED' ? 'Warned by ' : passedBy(run) ? 'It would have been stopped by ' : 'Blocked by ';
  const paint = paintFor(statusSign(run), style);
  return [
    ...triggers
      .filter(({ outcome }) => outcome === (status === 'REJECTED' ? 'block' : 'warn'))
      .map((trigger) => ({ lead, text: `the rule ${describeTrigger(trigger)}`, paintLead: paint })),
    ...(note ? [{ text: note, paint: style.colors.yellow }] : []),
  ];
}

/** The whole report of a run in which the review was skipped. Any other run gives `undefined`. */
export function shortRunText(run: Run, style: Style, withLabel: boolean): string[] | undefined {
  const { dim } = style.colors;
  if (!run.skipped || run.entries.length > 0) return undefined;
  const leftOut =
    run.coverage.unreviewed.length > 0 ? [] : leftOutLines(run, MAX_NAMES).map((text) => ({ text, paint: dim }));
  const label = withLabel && !run.target.isUncommitted ? ` for ${run.target.label}` : '';
  return rows([{ text: `review: ${run.skipped}${label}.` }, ...leftOut, ...noticeRows(run, style)], style);
}
