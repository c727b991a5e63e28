import { policyWarnings, waitingCommands } from '../core/selection/dead-rules.ts';
import { plural } from '../core/text/words.ts';
import { type Problem, UserError } from '../core/user-error.ts';
import { compilePolicy, type PolicyOptions } from '../policy/compile.ts';
import { replacedRoles } from '../policy/merge-reviewers.ts';
import { toJson } from '../report/json.ts';
import { problemJson, problemsText } from '../report/problems-text.ts';
import { outputTo } from '../terminal/output.ts';
import { policyLocation } from './policy-location.ts';

export async function policyCheck(named: string | undefined, { json }: { json?: boolean }): Promise<number> {
  const { print, say, style } = outputTo(process.stdout);
  const { label, counts, warnings, notices } = await check(await policyLocation(named)).catch((error) => {
    if (json && error instanceof UserError) print([toJson(checkJson({ errors: error.problems }))]);
    throw error;
  });
  if (json) {
    print([toJson({ ...checkJson({ warnings, notices }), policy: label, counts })]);
    return 0;
  }
  print(problemsText(warnings, style, 'WARNING'));
  const summary = [
    plural(counts.rules, 'rule'),
    plural(counts.gate_rules, 'gate rule'),
    plural(counts.reviewers, 'reviewer'),
    plural(warnings.length, 'warning'),
  ];
  say(...notices, { lead: '✓ ', text: `${label} is valid: ${summary.join(', ')}.`, paintLead: style.colors.green });
  return 0;
}

async function check(location: PolicyOptions) {
  const { policy, layers, notices } = await compilePolicy(location);
  const warnings = [
    ...policyWarnings(policy),
    ...replacedRoles(layers),
    ...(layers.at(-1)?.kind === 'config' ? waitingCommands(policy) : []),
  ];
  const counts = { rules: policy.rules.length, gate_rules: policy.gate.length, reviewers: policy.reviewers.length };
  return { label: layers.at(-1)?.label, counts, warnings, notices };
}

const checkJson = (found: { errors?: Problem[]; warnings?: Problem[]; notices?: string[] }) => ({
  schema_version: 1,
  valid: !found.errors,
  errors: found.errors?.map(problemJson) ?? [],
  warnings: found.warnings?.map(problemJson) ?? [],
  notices: found.notices ?? [],
});
