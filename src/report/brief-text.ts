import { type Entry, isEarlier, isLifted, isOnlyQuestion } from '../findings/entries.ts';
import { groundsOf, type Outcome, objectionIn } from '../findings/outcome.ts';
import { passedBy, type Run, runName } from '../memory/run.ts';
import { blockingEntries } from '../policy/gate.ts';
import { clipped, plural, someOf, withCommas } from '../system/words.ts';
import { entryRows } from './entry-text.ts';
import { BLANK, printable, type Row, rows, type Style } from './layout.ts';
import { missingByCause } from './missing.ts';
import { nextSteps } from './next-steps.ts';
import { cachedReviewers, dollars, elidedLines, howLifted, nobodyReadNote, summaryLine, where } from './phrases.ts';
import {
  absenceRows,
  causeRows,
  gateRows,
  markOf,
  noticeRows,
  replyRows,
  shortRunText,
  statusRow,
  summaryRow,
} from './run-parts.ts';

const MAX_FINDINGS = 10;
const MAX_EARLIER = 2;
const MAX_LEFT_OUT = 3;
const CLEAN_LINES = 5;
const REMINDER_LINES = 12;
/** Room for what stands before an entry's label. */
const LIST_MARGIN = 14;
const MIN_CLIPPED = 16;
const AFTER_CONCERNS = 'Next: nothing blocks. Fix these when you can; `review findings` lists them.';

const showCommand = (run: Run) => `review show ${runName(run)}`;

const isGrave = (entry: Entry) => entry.severity !== 'MEDIUM' && !isLifted(entry);

/** What the author has to look at, worst first: whatever blocks, then any other grave finding of this push. */
function worthShowing({ decision, entries }: Run, { isForAgent }: Style): Entry[] {
  const blocking = new Set(blockingEntries(decision, entries));
  const others = entries.filter((entry) => isGrave(entry) && !isEarlier(entry) && !blocking.has(entry));
  return [...blocking, ...others].slice(0, isForAgent ? undefined : MAX_FINDINGS);
}

/** The author has seen these in full before, so they get a line each. */
const seenBefore = ({ decision, entries }: Run): Entry[] =>
  entries
    .filter((entry) => isGrave(entry) && isEarlier(entry) && blockingEntries(decision, [entry]).length === 0)
    .slice(0, MAX_EARLIER);

/** A verdict with no finding has only its summary to explain it. */
const objections = ({ outcomes }: Run, style: Style): Row[][] =>
  outcomes.flatMap((outcome) => {
    if (outcome.kind === 'missing') return [];
    const { review, reviewer } = outcome;
    const { mark, paint } = markOf(outcome, style);
    const isBare = objectionIn(review) && groundsOf(review).length === 0;
    return isBare ? [[{ lead: `${mark} ${reviewer}: `, text: review.summary, paintLead: paint }]] : [];
  });

/** Why verdicts are missing. A few reviewers are named; for more, the summary line will do. */
const causes = (run: Run, style: Style): Row[][] =>
  missingByCause(run)
    .filter(({ cause }) => cause !== 'secret')
    .map((each) => [...causeRows(each, style), ...(each.reviewers.length > 2 ? [] : absenceRows(each, style))]);

const findings = (run: Run, style: Style): Row[][] => [
  ...worthShowing(run, style).map((entry) => entryRows(entry, style)),
  ...objections(run, style),
];

/** One finding often trips several gate rules. The first says enough, unless another has a reason or a lock. */
function briefGateRows(run: Run, style: Style): Row[] {
  const triggers = run.decision.triggers.filter((trigger, index, all) => {
    const first = all.findIndex(({ about, outcome }) => about === trigger.about && outcome === trigger.outcome);
    return index === first || trigger.because || trigger.lockedBy || !trigger.waivable;
  });
  return gateRows({ ...run, decision: { ...run.decision, triggers } }, style);
}

function countRows(run: Run, style: Style): Row[] {
  const { colors } = style;
  const shown = [...worthShowing(run, style), ...seenBefore(run)];
  const kindOf = (entry: Entry) => {
    if (isLifted(entry)) return howLifted(entry);
    if (isOnlyQuestion(entry)) return 'in question';
    return shown.some(({ severity }) => severity === entry.severity) ? `more ${entry.severity}` : entry.severity;
  };
  const kinds = run.entries.filter((entry) => !shown.includes(entry)).map(kindOf);
  const counts = [...new Set(kinds)].map(
    (kind) => `${withCommas(kinds.filter((each) => each === kind).length)} ${kind}`,
  );
  const text = showCommand(run);
  return kinds.length > 0 ? [{ lead: `${counts.join(', ')}: `, text, paint: colors.cyan, isCommand: true }] : [];
}

function leftOutRows({ coverage: { reviewed, unreviewed, leftOut } }: Run, { colors }: Style): Row[] {
  const lead = reviewed.length + unreviewed.length > 0 ? 'Left out' : 'Nothing was reviewed. Left out';
  const names = leftOut.map(({ file }) => file);
  return names.length > 0 ? [{ text: `${lead}: ${someOf(names, MAX_LEFT_OUT)}`, paint: colors.dim }] : [];
}

const elidedRows = (run: Run, { colors }: Style): Row[] =>
  elidedLines(run, 3).map((text) => ({ text, paint: colors.dim }));

const isHeldBack = (outcome: Outcome) => outcome.kind === 'missing' && outcome.cause === 'secret';

/** Reviewers that a secret held back have not failed, so one sentence stands for them all. */
function verdicts(run: Run): string {
  const others = run.outcomes.filter((outcome) => !isHeldBack(outcome));
  const line = summaryLine({ ...run, outcomes: others });
  return others.length < run.outcomes.length ? `${line} | Nothing was sent to a model` : line;
}

function facts(run: Run): string {
  const { coverage, usage } = run;
  const leftOut = coverage.leftOut.length > 0 ? `, ${withCommas(coverage.leftOut.length)} left out` : '';
  const cost = usage.calls > 0 ? `${plural(usage.calls, 'call')}, ${dollars(usage.costUsd)}` : 'cached';
  return [
    coverage.reviewed.length > 0 && plural(coverage.reviewed.length, 'file') + leftOut,
    run.selection.flags.join(', '),
    (usage.calls > 0 || cachedReviewers(run).length > 0) && cost,
  ]
    .filter(Boolean)
    .map((fact) => ` · ${fact}`)
    .join('');
}

/** The time taken is not worth a line of its own. */
export function statusWithFacts(run: Run, style: Style, opening?: string): Row {
  const time = run.durationMs >= 1000 ? ` · ${Math.round(run.durationMs / 1000)} s` : '';
  const [timed, untimed] = [
    statusRow(run, style, facts(run) + time, opening),
    statusRow(run, style, facts(run), opening),
  ];
  return rows([timed], style).length > rows([untimed], style).length ? untimed : timed;
}

/** Puts the first `count` notes on one line, which starts the last of them and says where all can be read. */
function foldedNoticeRows(run: Run, count: number, style: Style): Row[] {
  const last = run.notices[count - 1];
  if (last === undefined) return noticeRows(run, style);
  const pointer = ` (${count > 1 ? `${count - 1} more: ` : ''}${showCommand(run)})`;
  const folded = oneLine(last, 'Note: '.length + pointer.length, style) + pointer;
  return noticeRows({ notices: [folded, ...run.notices.slice(count)] }, style);
}

/** What a report can say at more or less length. */
interface Wording {
  summary: string;
  leftOut: Row[];
  notes: Row[];
}

/**
 * The fullest first. It gives up the names of the files left out, which are still counted, then each "(0 findings)", and
 * then notes. The first notes go first: they are about the config, and so come with every push.
 */
function* wordings(run: Run, style: Style, foldsNotes: boolean): Generator<Wording> {
  const [summary, leftOut] = [verdicts(run), [...leftOutRows(run, style), ...elidedRows(run, style)]];
  for (let folded = 0; folded <= (foldsNotes ? run.notices.length : 0); folded++) {
    const notes = foldedNoticeRows(run, folded, style);
    yield { summary, leftOut, notes };
    yield { summary, leftOut: run.coverage.reviewed.length > 0 ? [] : leftOut, notes };
    yield { summary: summary.replaceAll('APPROVE (0 findings)', 'APPROVE'), leftOut: [], notes };
  }
}

/** A run in as few lines as say what matters. `review show` has the rest. */
export function briefText(
  run: Run,
  style: Style,
  { withNextSteps = true, withLabel = true, withAllNotes = false, withStatus = true } = {},
): string[] {
  const short = shortRunText(run, style, withLabel);
  if (short) return short;
  const { dim, yellow } = style.colors;
  const nobodyRead = nobodyReadNote(run);
  const paragraphs = [...causes(run, style), ...findings(run, style)];
  const layOut = ({ summary, leftOut, notes }: Wording) =>
    rows(
      [
        ...paragraphs.flatMap((paragraph) => [...paragraph, BLANK]),
        ...replyRows(run, style),
        ...(withStatus ? [statusWithFacts(run, style)] : []),
        { ...summaryRow(run), text: summary, paint: dim },
        ...(nobodyRead ? [{ text: nobodyRead, paint: yellow }] : []),
        ...seenBefore(run).map((entry) => ({
          lead: 'Still open: ',
          text: entryLabel(entry, style),
          paintLead: yellow,
        })),
        ...countRows(run, style),
        ...leftOut,
        ...notes,
        ...briefGateRows(run, style),
        ...(!passedBy(run) && withNextSteps ? nextSteps(run, style) : []),
        ...(passedBy(run) === 'gate' && !run.target.isUncommitted && !worthShowing(run, style).every(isOnlyQuestion)
          ? [{ text: AFTER_CONCERNS, paint: dim }]
          : []),
      ],
      style,
    );
  // Without a terminal, a line of progress above the report is not wiped.
  const room = CLEAN_LINES - Number(!style.columns) - Number(!withStatus);
  let shortest: string[] | undefined;
  for (const wording of wordings(run, style, !withAllNotes && run.decision.status === 'APPROVED')) {
    const lines = layOut(wording);
    if (paragraphs.length > 0 || lines.length <= room) return lines;
    if (!shortest || lines.length < shortest.length) shortest = lines;
  }
  return shortest ?? [];
}

/** The first cause and the worst finding of a run, cut short enough to share a small screen with a question. */
export function reminderText(run: Run, style: Style): string[] {
  const worst = [...(causes(run, style)[0] ?? []), ...(findings(run, style)[0] ?? [])];
  const lines = rows(worst.length > 0 ? worst : briefGateRows(run, style), style);
  return lines.length > REMINDER_LINES ? [...lines.slice(0, REMINDER_LINES - 1), '  …'] : lines;
}

const oneLine = (text: string, margin: number, { columns = Number.POSITIVE_INFINITY }: Style): string =>
  clipped(printable(text).replace(/\s+/g, ' '), Math.max(columns - margin, MIN_CLIPPED));

/** An entry in one line. */
export const entryLabel = (entry: Entry, style: Style): string =>
  oneLine(`${entry.severity} ${where(entry)} ${entry.findings[0]?.finding.description}`, LIST_MARGIN, style);
