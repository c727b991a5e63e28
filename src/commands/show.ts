import { openRepository } from '../git/repository.ts';
import { findRun, listRuns, unreadableText } from '../state/runs.ts';
import { outputTo } from '../terminal/output.ts';
import { type FormatOptions, publish } from './publish.ts';

export async function show(slug: string | undefined, options: FormatOptions): Promise<number> {
  const records = listRuns((await openRepository()).store);
  const run = findRun(records, slug);
  if (options.format === 'text' && !options.output) {
    const { print, say } = outputTo(process.stdout);
    print([run.slug]);
    if (run.fix) say(`Fix: ${run.fix.detail}`);
  }
  publish(run, options);
  // One of these may be the newest.
  if (!slug) outputTo(process.stderr).say(...records.unreadable.map(unreadableText));
  return 0;
}
