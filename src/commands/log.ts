import { passedBy, type Run } from '../core/run.ts';
import { openRepository } from '../git/repository.ts';
import { runJson, toJson } from '../report/json.ts';
import type { Row } from '../report/layout.ts';
import { dollars, passageNote, summaryLine } from '../report/phrases.ts';
import { listRuns, unreadableText } from '../state/runs.ts';
import { outputTo } from '../terminal/output.ts';

export async function log({ limit, json }: { limit: number; json?: boolean }): Promise<number> {
  const { runs, unreadable } = listRuns((await openRepository()).store);
  const { print, say, style } = outputTo(process.stdout);
  const { dim, green, red, yellow } = style.colors;
  const shown = runs.slice(0, limit);
  const detail = (text: string | undefined, paint = dim): Row[] => (text ? [{ lead: '  ', text, paint }] : []);
  const runRows = (run: Run): Row[] => [
    { text: run.slug, paint: passedBy(run) === 'gate' ? green : passedBy(run) ? yellow : red },
    ...detail(
      [
        run.skipped && run.entries.length === 0 ? 'SKIPPED' : run.decision.status,
        dollars(run.usage.costUsd),
        run.target.label,
      ].join(' · '),
      String,
    ),
    ...detail(summaryLine(run)),
    ...detail(passageNote(run), yellow),
    ...run.entries.flatMap(({ id, waiver }) =>
      detail(waiver?.state === 'active' ? `Waived ${id}: ${waiver.reason}` : undefined, yellow),
    ),
    ...detail(run.fix && `Fix: ${run.fix.detail}`),
  ];
  if (json) {
    const briefly = shown
      .map(runJson)
      .map(({ slug, started_at, review_status, summary, passed_by, override, fix, usage, range }) => ({
        slug,
        started_at,
        review_status,
        summary,
        passed_by,
        override,
        fix,
        usage,
        range,
      }));
    print([toJson({ schema_version: 1, runs: briefly })]);
  } else if (shown.length === 0) say('There is no run yet.');
  else say(...shown.flatMap(runRows));
  outputTo(process.stderr).say(...unreadable.map(unreadableText));
  return 0;
}
