import { blockingEntries } from '../core/findings/gate.ts';
import { groundsOf } from '../core/findings/outcome.ts';
import { type Entry, isLifted } from '../core/findings/punch-list.ts';
import { passedBy, type Run } from '../core/run.ts';
import { plural, withCommas } from '../core/text/words.ts';
import { entryRows } from './entry-text.ts';
import { BLANK, type Row, rows, type Style } from './layout.ts';
import { missingByCause } from './missing.ts';
import { nextSteps } from './next-steps.ts';
import { cachedReviewers, dollars, nobodyReadNote, someOf } from './phrases.ts';
import {
  absenceRows,
  causeRows,
  gateRows,
  markOf,
  noticeRows,
  shortRunText,
  statusRow,
  summaryRow,
} from './run-parts.ts';

const MAX_FINDINGS = 10;
const CLEAN_LINES = 5;
const REMINDER_LINES = 12;

/** What the author has to look at, worst first: whatever blocks, then any other grave finding of this push. */
function worthShowing({ decision, entries }: Run): Entry[] {
  const blocking = blockingEntries(decision, entries);
  const isGrave = (entry: Entry) => entry.severity !== 'MEDIUM' && !isLifted(entry);
  return [...blocking, ...entries.filter((entry) => isGrave(entry) && !blocking.includes(entry))].slice(
    0,
    MAX_FINDINGS,
  );
}

/** A verdict with no finding has only its summary to explain it. */
const objections = ({ outcomes }: Run, style: Style): Row[][] =>
  outcomes.flatMap((outcome) => {
    if (outcome.kind === 'missing') return [];
    const { review, reviewer } = outcome;
    const { mark, paint } = markOf(outcome, style);
    const isBare = ['REJECT', 'CONCERNS'].includes(review.verdict) && groundsOf(review).length === 0;
    return isBare ? [[{ lead: `${mark} ${reviewer}: `, text: review.summary, paintLead: paint }]] : [];
  });

/** A paragraph for each thing that stands against the push. Why a verdict is missing comes first. */
function paragraphs(run: Run, style: Style): Row[][] {
  const causes = missingByCause(run).filter(({ cause }) => cause !== 'secret');
  return [
    ...causes.map((each) => [
      ...causeRows(each, style),
      ...(each.reviewers.length > 2 ? [] : absenceRows(each, style)),
    ]),
    ...worthShowing(run).map((entry) => entryRows(entry, style)),
    ...objections(run, style),
  ];
}

function countRows(run: Run, { colors }: Style): Row[] {
  const shown = worthShowing(run);
  const kindOf = (entry: Entry) => {
    if (isLifted(entry)) return entry.waiver?.state === 'active' ? 'waived' : 'refuted';
    return shown.some(({ severity }) => severity === entry.severity) ? `more ${entry.severity}` : entry.severity;
  };
  const kinds = run.entries.filter((entry) => !shown.includes(entry)).map(kindOf);
  const counts = [...new Set(kinds)].map(
    (kind) => `${withCommas(kinds.filter((each) => each === kind).length)} ${kind}`,
  );
  const lead = `${counts.join(', ')}: `;
  return kinds.length > 0 ? [{ lead, text: `review show ${run.slug}`, paint: colors.cyan, isCommand: true }] : [];
}

function facts(run: Run): string {
  const { coverage, usage, durationMs } = run;
  const leftOut = coverage.leftOut.length > 0 ? `, ${withCommas(coverage.leftOut.length)} left out` : '';
  const cost = usage.calls > 0 ? `${plural(usage.calls, 'call')}, ${dollars(usage.costUsd)}` : 'cached';
  return [
    coverage.reviewed.length > 0 && plural(coverage.reviewed.length, 'file') + leftOut,
    (usage.calls > 0 || cachedReviewers(run).length > 0) && cost,
    durationMs >= 1000 && `${Math.round(durationMs / 1000)} s`,
  ]
    .filter(Boolean)
    .map((fact) => ` · ${fact}`)
    .join('');
}

/** A run in as few lines as say what matters. `review show` has the rest. */
export function briefText(run: Run, style: Style, { withNextSteps = true } = {}): string[] {
  const short = shortRunText(run, style);
  if (short) return short;
  const { dim, yellow } = style.colors;
  const nobodyRead = nobodyReadNote(run);
  const isBlocked = !passedBy(run);
  const lines = rows(
    [
      ...paragraphs(run, style).flatMap((paragraph) => [...paragraph, BLANK]),
      statusRow(run, style, facts(run)),
      summaryRow(run),
      ...(nobodyRead ? [{ text: nobodyRead, paint: yellow }] : []),
      ...countRows(run, style),
      ...noticeRows(run, style),
      ...gateRows(run, style),
      ...(isBlocked && withNextSteps ? nextSteps(run, style) : []),
      ...(!isBlocked && worthShowing(run).length > 0 ? [afterConcerns(style)] : []),
    ],
    style,
  );
  const names = run.coverage.leftOut.map(({ file }) => file);
  const leftOut = names.length > 0 ? rows([{ text: `Left out: ${someOf(names, 3)}`, paint: dim }], style) : [];
  return lines.length + leftOut.length <= CLEAN_LINES ? [...lines, ...leftOut] : lines;
}

const afterConcerns = ({ colors }: Style): Row => ({
  text: 'Next: the push goes on. Mend these in a later commit; `review findings` lists them.',
  paint: colors.dim,
});

/** The worst thing in a run, cut short enough to share a small screen with a question. */
export function reminderText(run: Run, style: Style): string[] {
  const [worst = gateRows(run, style)] = paragraphs(run, style);
  const lines = rows(worst, style);
  return lines.length > REMINDER_LINES ? [...lines.slice(0, REMINDER_LINES - 1), '  …'] : lines;
}
