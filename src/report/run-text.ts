import { blockers, blockingEntries } from '../core/findings/gate.ts';
import { groundsOf, type Outcome } from '../core/findings/outcome.ts';
import { type Entry, isLifted, isSecret, reviewersOf } from '../core/findings/punch-list.ts';
import { isFixable, passage, type Run } from '../core/run.ts';
import { briefRows, entryBox } from './entry-text.ts';
import { BLANK, type Row, rows, type Style, table } from './layout.ts';
import { missingByCause } from './missing.ts';
import {
  coverageLines,
  describeTrigger,
  leftOutLines,
  nobodyReadNote,
  passageNote,
  summaryLine,
  tally,
  usageLine,
} from './phrases.ts';

const MAX_NAMES = 12;

export function markOf(outcome: Outcome, { colors }: Style): { mark: string; paint: (text: string) => string } {
  if (outcome.kind === 'missing')
    return { mark: '?', paint: outcome.cause === 'offline' || outcome.cause === 'secret' ? colors.dim : colors.red };
  const { verdict, findings } = outcome.review;
  if (verdict === 'REJECT') return { mark: '✗', paint: colors.red };
  if (verdict === 'CONCERNS' || findings.some(({ severity }) => severity === 'HIGH'))
    return { mark: '⚠', paint: colors.yellow };
  return verdict === 'SKIP' ? { mark: '–', paint: colors.dim } : { mark: '✓', paint: colors.green };
}

function outcomeRow(outcome: Outcome, entries: readonly Entry[], style: Style): Row {
  const { mark, paint } = markOf(outcome, style);
  const { review } = outcome.kind === 'reviewed' ? outcome : { review: undefined };
  const lifted = entries.filter((entry) => isLifted(entry) && reviewersOf(entry).includes(outcome.reviewer));
  const how = [...new Set(lifted.map(({ waiver }) => (waiver?.state === 'active' ? 'waived' : 'refuted')))].join(
    ' or ',
  );
  const open = tally(outcome) + (lifted.length > 0 ? ` (${lifted.length} ${how})` : '');
  const missing = `no verdict${outcome.kind === 'missing' && outcome.partial ? `; still open: ${open || 'its rejection'}` : ''}`;
  // A verdict with no finding has only its summary to explain it.
  const bare =
    review && groundsOf(review).length === 0 && review.verdict !== 'APPROVE'
      ? (review.skipReason ?? review.summary)
      : '';
  return {
    lead: `  → ${outcome.reviewer}: `,
    text: `${mark} ${review ? [open, bare].filter(Boolean).join('; ') : missing}`.trim(),
    paint,
  };
}

function missingRows(run: Run, { colors }: Style): Row[] {
  return missingByCause(run).flatMap(({ cause, reviewers, why, remedy }) => [
    BLANK,
    ...(cause === 'secret'
      ? []
      : reviewers.map((id) => ({
          text: `Perspective ${id} did not return a verdict`,
          paint: cause === 'offline' ? colors.dim : colors.red,
        }))),
    ...table(
      [
        ['Cause:', why],
        ['Remedy:', remedy],
      ],
      { paintLead: colors.bold },
      cause === 'secret' ? '' : '  ',
    ),
  ]);
}

const shellWord = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** The ways on from a blocked run, as commands. */
function nextSteps(run: Run, { colors }: Style): Row[] {
  const blocking = blockers(run.decision);
  const entries = blockingEntries(run.decision, run.entries);
  const waivable = blocking.every((trigger) => trigger.waivable);
  const unread = blocking.some(({ about }) => about === 'missing');
  // A bare `git push` may send another branch than the one that was blocked.
  const push = ['git push', ...(run.target.pushedAs ?? []).map(shellWord)].join(' ');
  const offlineHelps =
    unread &&
    blocking.every(({ about, lockedBy, reviewers }) => about === 'missing' && !lockedBy && reviewers.length > 0) &&
    !run.outcomes.some((each) => each.kind === 'missing' && each.cause === 'offline');
  const first = entries.some(isSecret)
    ? 'take the secret out of the commits'
    : unread
      ? 'apply the remedy above'
      : entries.length > 0
        ? 'mend the findings and commit'
        : "answer the reviewer's objection and commit";
  const choices: (false | undefined | readonly [string, string])[] = [
    isFixable(run) && !run.fix && ['Let claude fix it', 'review fix'],
    waivable && entries[0] && ['Waive a wrong finding', `review waive ${entries[0].id} --reason "why"`],
    offlineHelps && ['Push with no model', `REVIEW_OFFLINE=1 ${push}`],
    waivable && ['Override this once', `REVIEW_OVERRIDE="why" ${push}`],
  ];
  const offered = choices.filter((choice) => choice !== false && choice !== undefined);
  return [
    BLANK,
    { text: `Next: ${first}, then push again.${offered.length > 0 ? ' Or:' : ''}`, paint: colors.bold },
    ...table(offered, { paint: colors.cyan, isCommand: true }),
  ];
}

/** All that follows the progress lines. */
export function runText(run: Run, style: Style, { withNextSteps = true } = {}): string[] {
  const { bold, dim, red, yellow, green } = style.colors;
  const notices = run.notices.map((text): Row => ({ lead: 'Note: ', text, paintLead: dim, paint: dim }));
  if (run.skipped && run.entries.length === 0) {
    const leftOut =
      run.coverage.unreviewed.length > 0 ? [] : leftOutLines(run, MAX_NAMES).map((text) => ({ text, paint: dim }));
    return rows([{ text: `review: ${run.skipped} for ${run.target.label}.` }, ...leftOut, ...notices], style);
  }
  if (run.auditFailure) {
    const reported = run.outcomes.filter(({ kind }) => kind === 'reviewed').map(({ reviewer }) => reviewer);
    const facts = table([
      ['Check:', run.auditFailure],
      ['Reported:', reported.join(', ') || 'nobody'],
      ['Next:', 'This is a fault in review. Run `review run --fresh`, and please report it.'],
    ]);
    return rows([{ text: '✗ Punch list not produced', paint: red }, ...facts], style);
  }

  const { status, triggers } = run.decision;
  const [mark, paint] = status === 'REJECTED' ? ['✗', red] : status === 'CONCERNS' ? ['⚠', yellow] : ['✓', green];
  const medium = run.entries.filter(({ severity }) => severity === 'MEDIUM');
  const shown = triggers.filter(({ outcome }) => outcome === (status === 'REJECTED' ? 'block' : 'warn'));
  const lineIf = (text: string | undefined): Row[] => (text ? [{ text, paint: yellow }] : []);
  const isBlocked = !passage(run);
  return [
    ...run.entries.filter(({ severity }) => severity !== 'MEDIUM').flatMap((entry) => ['', ...entryBox(entry, style)]),
    ...rows(
      [
        ...(medium.length > 0
          ? [BLANK, { text: 'MEDIUM', paint: bold }, ...medium.flatMap((entry) => briefRows(entry, style))]
          : []),
        BLANK,
        ...[...coverageLines(run, MAX_NAMES), usageLine(run)].map((text) => ({ text, paint: dim })),
        ...notices,
        BLANK,
        { text: `${mark} Review complete: ${status}`, paint: (text) => bold(paint(text)) },
        ...run.outcomes.map((outcome) => outcomeRow(outcome, run.entries, style)),
        { text: summaryLine(run), breakAfter: /(?<= \| )/ },
        ...lineIf(nobodyReadNote(run)),
        ...missingRows(run, style),
        ...(shown.length > 0 ? [BLANK] : []),
        ...shown.map((trigger) => ({
          lead: trigger.outcome === 'warn' ? 'Warned by ' : isBlocked ? 'Blocked by ' : 'Rejected by ',
          text: `the rule ${describeTrigger(trigger)}`,
          paintLead: paint,
        })),
        ...lineIf(passageNote(run)),
        ...(isBlocked && withNextSteps ? nextSteps(run, style) : []),
      ],
      style,
    ),
  ];
}

export const nextStepsText = (run: Run, style: Style): string[] => rows(nextSteps(run, style), style);
