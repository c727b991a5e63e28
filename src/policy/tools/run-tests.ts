import { describeOrigin, type GateRule, type Rule } from '../../core/policy.ts';
import { UserError } from '../../core/user-error.ts';
import { compilePolicy, type PolicyOptions } from '../compile.ts';
import { type CaseResult, runCase } from './run-case.ts';
import { casesOf, type PlacedCase } from './test-cases.ts';

export interface TestResults {
  cases: (CaseResult & { test: PlacedCase })[];
  /** The rules that no case matched, apart from inherited built-in ones. */
  untested: (Rule | GateRule)[];
}

/** Runs the cases of a policy, and of each pack that it extends. */
export async function runTests(location: PolicyOptions): Promise<TestResults> {
  const whole = await compilePolicy(location);
  const top = whole.layers.at(-1);
  const cases: TestResults['cases'] = [];
  const matched = new Set<string>();

  for (const layer of whole.layers.filter((each) => each === top || each.kind !== 'built-in')) {
    const tests = casesOf(layer, whole.layers);
    if (tests.length === 0) continue;
    // A pack's cases describe the pack, not what a repository has added to it.
    const { policy } = layer === top ? whole : await compilePolicy({ ...location, target: layer, pins: whole.pins });
    for (const test of tests) {
      const result = await runCase(policy, test);
      cases.push({ test, ...result });
      for (const rule of [...policy.rules, ...policy.gate])
        if (result.matched.includes(rule.id)) matched.add(identity(rule));
    }
  }
  if (cases.length === 0) {
    throw new UserError({
      message: `${top?.label} has no test cases.`,
      hint: 'Add `tests:` to it, or a *.test.yaml beside it. `review policy test review:default` runs the built-in ones.',
    });
  }
  const isOwn = ({ origin }: Rule | GateRule) => origin.file === top?.label || !origin.file.startsWith('review:');
  const rules = [...whole.policy.rules, ...whole.policy.gate];
  return { cases, untested: rules.filter((rule) => isOwn(rule) && !matched.has(identity(rule))) };
}

/** With the origin, because a pack's case says nothing of a rule that overrides the pack's. */
const identity = ({ id, origin }: Rule | GateRule) => `${id} ${describeOrigin(origin)}`;
