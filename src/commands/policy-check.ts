import { policyWarnings, waitingCommands } from '../core/selection/dead-rules.ts';
import { plural } from '../core/text/words.ts';
import { compilePolicy } from '../policy/compile.ts';
import { problemsText } from '../report/problems-text.ts';
import { outputTo } from '../terminal/output.ts';
import { policyLocation } from './policy-location.ts';

export async function policyCheck(named: string | undefined): Promise<number> {
  const { policy, layers, notices } = await compilePolicy(await policyLocation(named));
  const { print, say, style } = outputTo(process.stdout);
  const warnings = [...policyWarnings(policy), ...(layers.at(-1)?.kind === 'config' ? waitingCommands(policy) : [])];
  print(problemsText(warnings, style, 'WARNING'));
  const counts = [
    plural(policy.rules.length, 'rule'),
    plural(policy.gate.length, 'gate rule'),
    plural(policy.reviewers.length, 'reviewer'),
    plural(warnings.length, 'warning'),
  ];
  say(...notices, {
    lead: '✓ ',
    text: `${layers.at(-1)?.label} is valid: ${counts.join(', ')}.`,
    paintLead: style.colors.green,
  });
  return 0;
}
