import { blockers, blockingEntries } from '../core/findings/gate.ts';
import { type Entry, isLifted, reviewersOf } from '../core/findings/punch-list.ts';
import { passage, type Run } from '../core/run.ts';
import { printable } from './layout.ts';
import { missingByCause } from './missing.ts';
import { auditNote, describeTrigger, nobodyReadNote, passageNote, remarksOn, summaryLine } from './phrases.ts';

const escaped = (text: string, special: RegExp) => printable(text).replace(special, encodeURIComponent);

function command(level: string, properties: Record<string, string | number | null>, message: string): string {
  const given = Object.entries(properties).flatMap(([key, value]) =>
    value ? [`${key}=${escaped(String(value), /[%\n:,]/g)}`] : [],
  );
  return `::${level} ${given.join(',')}::${escaped(message, /[%\n]/g)}`;
}

/** An entry as plain text, for formats that attach it to a line. */
export const entryMessage = (entry: Entry): string =>
  [
    ...entry.findings.map(({ reviewer, finding }) =>
      `${reviewer}: ${finding.description} ${finding.recommendation}`.trim(),
    ),
    ...remarksOn(entry),
  ].join('\n');

/** Workflow commands, which GitHub Actions shows as annotations on the pull request. */
export function runAnnotations(run: Run): string {
  const blocking = blockingEntries(run.decision, run.entries);
  const { status } = run.decision;
  const closing = [
    auditNote(run),
    summaryLine(run),
    nobodyReadNote(run),
    passageNote(run),
    ...blockers(run.decision).map(describeTrigger),
    ...run.notices,
  ];
  return [
    ...run.entries.map((entry) => {
      const level =
        blocking.includes(entry) && !passage(run)
          ? 'error'
          : isLifted(entry) || entry.severity === 'MEDIUM'
            ? 'notice'
            : 'warning';
      return command(
        level,
        {
          file: entry.file,
          line: entry.line,
          title: `${entry.severity} ${entry.id} (${reviewersOf(entry).join(', ')})`,
        },
        entryMessage(entry),
      );
    }),
    ...missingByCause(run).map(({ reviewers, why, remedy }) =>
      command(
        passage(run) ? 'warning' : 'error',
        { title: `No verdict from ${reviewers.join(', ')}` },
        `${why}. ${remedy}`,
      ),
    ),
    command(
      passage(run) ? 'notice' : 'error',
      { title: `Stakeholder review ${status}` },
      closing.filter(Boolean).join('\n'),
    ),
  ].join('\n');
}
