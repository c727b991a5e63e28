import { describeOrigin, type GateRule, type Rule } from '../core/policy.ts';
import type { Explanation } from '../core/selection/explanation.ts';
import { UserError } from '../core/user-error.ts';
import { compilePolicy } from '../policy/compile.ts';
import { runCase } from '../policy/tools/run-case.ts';
import { casesOf } from '../policy/tools/test-cases.ts';
import { type Row, table } from '../report/layout.ts';
import { outputTo } from '../terminal/output.ts';
import { policyLocation } from './policy-location.ts';

export async function policyTest(named: string | undefined): Promise<number> {
  const location = await policyLocation(named);
  const whole = await compilePolicy(location);
  const top = whole.layers.at(-1);
  const { say, style } = outputTo(process.stdout);
  const { dim, green, red, yellow } = style.colors;
  const matched = new Set<string>();
  const counts = { passed: 0, failed: 0 };

  for (const layer of whole.layers.filter((each) => each === top || each.kind !== 'built-in')) {
    const cases = casesOf(layer, whole.layers);
    if (cases.length === 0) continue;
    // A pack's cases describe the pack, not what a repository has added to it.
    const { policy } = layer === top ? whole : await compilePolicy({ ...location, target: layer, pins: whole.pins });
    for (const test of cases) {
      const { failures, explanation, matched: rules } = runCase(policy, test);
      for (const rule of [...policy.rules, ...policy.gate]) if (rules.includes(rule.id)) matched.add(identity(rule));
      counts[failures.length > 0 ? 'failed' : 'passed']++;
      if (failures.length === 0) say({ lead: '✓ ', text: test.name, paintLead: green });
      else
        say(
          { lead: '✗ ', text: `${test.name} (${describeOrigin(test.origin)})`, paintLead: red },
          ...failures.map((text) => ({ lead: '    ', text, paint: red })),
          ...trace(explanation).map((row) => ({ ...row, paint: dim })),
        );
    }
  }
  if (counts.passed + counts.failed === 0) {
    throw new UserError({
      message: `${top?.label} has no test cases.`,
      hint: 'Add `tests:` to it, or a *.test.yaml beside it. `review policy test review:default` runs the built-in ones.',
    });
  }

  const untested = [...whole.policy.rules, ...whole.policy.gate].filter(
    (rule) =>
      !matched.has(identity(rule)) && (rule.origin.file === top?.label || !rule.origin.file.startsWith('review:')),
  );
  if (untested.length > 0)
    say(
      '',
      { text: 'Rules that no case matched', paint: yellow },
      ...table(untested.map(({ id, origin }) => [id, describeOrigin(origin)])),
    );
  say('', `${counts.passed} passed, ${counts.failed} failed`);
  return counts.failed > 0 ? 1 : 0;
}

/** A case of a pack says nothing of the rule that overrides the pack's. */
const identity = ({ id, origin }: Rule | GateRule) => `${id} ${describeOrigin(origin)}`;

const trace = ({ reviewers }: Explanation): Row[] =>
  table(
    Object.entries(reviewers).map(([id, { selected, steps, reason }]) => [
      `${selected ? '✓' : '·'} ${id}`,
      steps
        .map(
          ({ rule, effect, evidence, origin }) =>
            `${rule} (${origin ?? 'the case'}): ${[effect, ...evidence].join('; ')}`,
        )
        .join('\n') || reason,
    ]),
    {},
    '    ',
  );
