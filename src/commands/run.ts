import { isFixable, passage } from '../core/run.ts';
import { review } from '../pipeline/run.ts';
import { openSession, type SessionOptions } from '../pipeline/session.ts';
import { localTarget } from '../pipeline/targets/local-target.ts';
import { nextStepsText, runText } from '../report/run-text.ts';
import { outputTo } from '../terminal/output.ts';
import { progress } from '../terminal/progress.ts';
import { withEnvironment } from './environment.ts';
import { type FormatOptions, publish } from './publish.ts';

export async function run(options: SessionOptions & FormatOptions): Promise<number> {
  const session = await openSession(withEnvironment(options));
  const isForPeople = options.format === 'text' && !options.output;
  const output = outputTo(isForPeople ? process.stdout : process.stderr);
  let result = await review(session, await localTarget(session, options.diff), progress(output));

  const fixesUnasked =
    result.trust === 'medium' &&
    !passage(result) &&
    isFixable(result) &&
    !options.policyFrom &&
    !session.options.offline;
  // The next steps are those of a push, and a CI gate takes no override.
  const withNextSteps = !fixesUnasked && !options.policyFrom;
  if (isForPeople || options.output) output.print(runText(result, output.style, { withNextSteps }));
  if (fixesUnasked) {
    result = await (await import('./fix.ts')).fixAndShow(session, result, output);
    if (result.fix?.result !== 'fixed') output.print(nextStepsText(result, output.style));
  }
  if (!isForPeople) publish(result, options);
  return passage(result) ? 0 : 1;
}
