import { withTimeLimit } from '../../system/async.ts';
import { groupBy } from '../../system/group-by.ts';
import { memoize } from '../../system/memoize.ts';
import { didYouMean, UserError } from '../../system/user-error.ts';
import { type Effect, mentionedReviewers, type Policy, type Rule } from '../policy.ts';
import { evaluator, type RuleEvidence, readsCode } from './conditions.ts';
import { deriveFacts, type FactSources, type Facts, factsInFolder } from './facts.ts';

export const FORCED = 'forced';

/** What one matching rule does to one reviewer. */
export interface Step {
  /** A reviewer that is asked for by a flag, a trailer or a plan has a made-up rule, which has no origin. */
  rule: Pick<Rule, 'id' | 'when' | 'because' | 'lock' | 'folder'> & Partial<Pick<Rule, 'origin'>>;
  effect: Effect;
  evidence: RuleEvidence[];
}

const LEFT_OUT: Step = {
  rule: { id: FORCED, when: {}, because: 'Left out by --only' },
  effect: 'exclude',
  evidence: [],
};

export interface Choice {
  reviewer: string;
  selected: boolean;
  /** Picked, but answers SKIP without a call. */
  skips: boolean;
  /** Picked by what the files are or do, where the commit messages and plans would have left it out. */
  overridden: boolean;
  decidedBy?: Step;
  steps: Step[];
  /** Rules that name the reviewer but did not match. */
  unmatched: string[];
  notPicked?: string;
  advisory?: boolean;
}

export interface Selection {
  mode: 'review' | 'research';
  choices: Choice[];
  flags: { flag: string; rule: Rule; evidence: RuleEvidence[] }[];
  matched: { rule: Rule; evidence: RuleEvidence[] }[];
  unmatched: { rule: Rule; reason: string }[];
}

export interface SelectOptions {
  mode?: Selection['mode'];
  /** This is called before each rule is tried, so that a caller's time limit can name the slow one. */
  onRule?: (rule: Rule) => void;
}

/** Picks the reviewers. For each, the last matching rule that names it decides, unless a rule requires it. */
export function select(policy: Policy, facts: Facts, { mode = 'review', onRule }: SelectOptions = {}): Selection {
  const atRoot = evaluator(facts, policy.paths);
  const inFolder = memoize((folder) => {
    const seen = factsInFolder(facts, folder);
    return seen && evaluator(seen, policy.paths, folder);
  });
  const matched: Selection['matched'] = [];
  const unmatched: Selection['unmatched'] = [];
  for (const rule of policy.rules) {
    const evaluate = rule.folder ? inFolder(rule.folder) : atRoot;
    if (!evaluate || (mode === 'research' && readsCode(rule.when))) continue;
    onRule?.(rule);
    const result = evaluate(rule.when);
    if (result.matched) matched.push({ rule, evidence: result.evidence });
    else unmatched.push({ rule, reason: result.reason });
  }

  const unmatchedFor = groupBy(unmatched, ({ rule }) => [...new Set(mentionedReviewers(rule))]);
  const choices = policy.reviewers.map(({ id, notPicked, advisory }): Choice => {
    const steps = [...matched.flatMap((match) => stepFor(id, match)), ...forcedSteps(id, facts)];
    const isLeftOut = facts.allowed?.includes(id) === false && picks(decidingStep(steps));
    if (isLeftOut) steps.push(LEFT_OUT);
    const decidedBy = isLeftOut ? LEFT_OUT : decidingStep(steps);
    const selected = picks(decidedBy);
    return {
      reviewer: id,
      selected,
      skips: decidedBy?.effect === 'skip',
      overridden: runs(decidedBy) && !picks(decidingStep(steps.filter(({ rule }) => !readsCode(rule.when)))),
      decidedBy,
      steps,
      unmatched: unmatchedFor.get(id)?.map(({ rule }) => rule.id) ?? [],
      notPicked,
      advisory,
    };
  });
  const flags = matched.flatMap((match) => (match.rule.flag ?? []).map((flag) => ({ flag, ...match })));
  return { mode, choices, flags, matched, unmatched };
}

export const selectedReviewers = ({ choices }: Selection): string[] =>
  choices.filter(({ selected }) => selected).map(({ reviewer }) => reviewer);

/** Lists the reviewers that a push would ask, and that `--only` leaves out of this run. */
export const leftOutByOnly = ({ choices }: Selection): string[] =>
  choices.filter(({ decidedBy }) => decidedBy === LEFT_OUT).map(({ reviewer }) => reviewer);

const decidingStep = (steps: Step[]) => steps.findLast(({ effect }) => effect === 'require') ?? steps.at(-1);
const picks = (step?: Step) => step !== undefined && step.effect !== 'exclude';
const runs = (step?: Step) => picks(step) && step?.effect !== 'skip';

function stepFor(reviewer: string, { rule, evidence }: Selection['matched'][number]): Step[] {
  const named = (['require', 'skip', 'include', 'exclude', 'only'] as const).find((each) =>
    rule[each]?.includes(reviewer),
  );
  const step = named || rule.only ? { rule, effect: named ?? 'exclude', evidence } : undefined;
  // A plan that may be stale can add a reviewer and never take one away.
  const restsOnStalePlan = evidence.some(({ mayBeStale }) => mayBeStale);
  return step && (runs(step) || !restsOnStalePlan) ? [step] : [];
}

function forcedSteps(reviewer: string, facts: Facts): Step[] {
  const evidence = facts.forced
    .filter((forced) => forced.reviewer === reviewer)
    .map(({ source }) => ({ text: `Asked for by ${source}` }));
  return evidence.length > 0 ? [{ rule: { id: FORCED, when: {} }, effect: 'require', evidence }] : [];
}

/** The reviewers that a locked rule requires, each with the pack that holds the lock. */
export const lockedReviewers = ({ matched }: Selection): Map<string, string> =>
  new Map(
    matched.flatMap(({ rule: { lock, require = [] } }) => (lock ? require.map((id) => [id, lock.pack] as const) : [])),
  );

/** Selects under a time limit that grows with the change, so that a pattern can be slow but cannot hang a push. */
export function selectInTime(
  policy: Policy,
  sources: FactSources,
  { mode, allowUnknown }: { mode?: Selection['mode']; allowUnknown?: boolean } = {},
): Selection {
  const facts = deriveFacts(sources, policy.types);
  const known = policy.reviewers.map(({ id }) => id);
  const unknown = facts.forced.filter(({ reviewer }) => !known.includes(reviewer));
  if (unknown.length > 0 && !allowUnknown) {
    throw new UserError(
      ...unknown.map(({ reviewer, source }) => ({
        message: `${source} names an unknown reviewer, "${reviewer}".`,
        hint: didYouMean(reviewer, known),
      })),
    );
  }
  const characters = sources.lines.reduce((sum, { text }) => sum + text.length, 0);
  let current: Rule | undefined;
  const onRule = (rule: Rule) => {
    current = rule;
  };
  return withTimeLimit(
    3000 + characters / 100 + sources.paths.length,
    () => select(policy, facts, { mode, onRule }),
    () =>
      new UserError({
        at: current?.origin,
        message: `The rule "${current?.id}" took too long to match.`,
        hint: 'One of its patterns backtracks. Avoid a repeat inside a repeat, such as (a+)+.',
      }),
  );
}
