import type { Review } from '../../core/findings/outcome.ts';
import { hasExpired, isSameWaiver, today, type Waiver } from '../../core/findings/waivers.ts';
import { mentionedReviewers, type Policy } from '../../core/policy.ts';
import { FORCED, type Selection } from '../../core/selection/selection.ts';
import { digest } from '../../core/text/digest.ts';
import { readRange } from '../../git/range.ts';
import { type Pass, passesEndingAt } from '../../state/history.ts';
import { withoutBookkeeping } from '../change/bookkeeping.ts';
import { readNetDiff } from '../change/change.ts';
import type { Evaluation } from '../evaluate.ts';
import type { Session } from '../session.ts';

/** Where a rule is written makes no difference. */
const keyOf = (rules: unknown) => digest(JSON.stringify(rules, (key, value) => (key === 'origin' ? undefined : value)));

/** Of the rules that pick reviewers and files. */
export const policyKey = ({ rules, ignore, paths, types, languages }: Policy): string =>
  keyOf([rules, ignore, paths, types, languages]);

export const gateKey = ({ gate, confirm }: Policy): string => keyOf([gate, confirm]);

/** Earlier passes that between them cover the whole change, oldest first; or none, if anything in it is new. */
export async function coveringPasses(
  session: Session,
  { change: { range }, reviewable }: Evaluation,
  plan: string | undefined,
): Promise<Pass[]> {
  const { repository, policy } = session;
  const position = new Map(range.commits.map(({ oid }, index) => [oid, index]));
  const found = range.commits.length > 1 ? passesEndingAt(repository.store, new Set(position.keys())) : [];
  if (found.length === 0) return [];
  const keys = { policy: policyKey(policy), gate: gateKey(policy) };
  const stillHolds = (needed: Waiver) =>
    session.waivers.some((waiver) => isSameWaiver(waiver, needed) && !hasExpired(waiver, today()));
  const wouldPassAgain = (pass: Pass) =>
    pass.policy === keys.policy &&
    pass.gate === keys.gate &&
    pass.waivers.every(stillHolds) &&
    !pass.leftOut.some((path) => mustBeRead.has(path));
  const mustBeRead = new Set(reviewable.map(({ path }) => path));
  const covered = new Set<string>();
  const passes: Pass[] = [];
  for (const pass of found.sort((a, b) => (position.get(a.tip) ?? 0) - (position.get(b.tip) ?? 0))) {
    const own = new Set(pass.commits);
    const restsOnCovered = (oid: string) =>
      range.commits[position.get(oid) ?? -1]?.parents.every(
        (parent) => own.has(parent) || covered.has(parent) || !position.has(parent),
      );
    // A pass of the very same range is the cache's business, which also knows the plan and the messages.
    const isSameRange = pass.base === range.base && pass.commits.length >= range.commits.length;
    if (isSameRange || !wouldPassAgain(pass) || !pass.commits.every(restsOnCovered)) continue;
    passes.push(pass);
    for (const oid of own) covered.add(oid);
  }
  // A plan may grow along with the pieces, but the last of them must have been held against this one.
  if (passes.length < 2 || (plan && passes.findLast(({ hadCode }) => hadCode)?.plan !== digest(plan))) return [];
  if (covered.has(range.tip)) return passes;
  // What is left may be only a merge that adds nothing of its own, as when the branch is merged into main.
  const rest = await readRange(repository, range.tip, [...range.bases, ...passes.map(({ tip }) => tip)]);
  const { files } = await withoutBookkeeping(session, await readNetDiff(session, rest.base, rest.tip));
  return files.length === 0 && rest.conflicts.length === 0 ? passes : [];
}

/** A reviewer's word on a change that passed piece by piece, if it read every piece that it would have been picked for. */
export function reviewFromPasses(
  passes: readonly Pass[],
  reviewer: string,
  role: string,
  { rules }: Policy,
  { choices }: Selection,
): Review | undefined {
  if (passes.some(({ objectors }) => objectors?.includes(reviewer))) return undefined;
  const read = passes.map(({ reviews }) => reviews.find((each) => each.reviewer === reviewer));
  if (!read.some(Boolean) || read.some((each) => each && each.role !== role)) return undefined;
  // These go by the push as a whole, so the pieces for which the reviewer was not picked prove nothing.
  const goesByBranch = rules.some(
    (rule) => rule.when.branch && (rule.only || mentionedReviewers(rule).includes(reviewer)),
  );
  const pickedForWhole = choices
    .find((choice) => choice.reviewer === reviewer)
    ?.steps.some(
      ({ rule: { id, when }, effect }) => effect !== 'exclude' && (id === FORCED || when.minFiles || when.minLines),
    );
  if ((goesByBranch || pickedForWhole) && passes.some(({ hadCode }, index) => hadCode && !read[index]))
    return undefined;
  const reviews = read.flatMap((each) => each?.review ?? []);
  if (reviews.every(({ verdict }) => verdict === 'SKIP')) return reviews.at(-1);
  // Findings stand until their push goes through. Only the last piece's still have the right lines.
  const last = read.at(-1)?.review;
  return last && last.verdict !== 'SKIP'
    ? last
    : { verdict: 'APPROVE', summary: `Passed in ${passes.length} earlier pushes.`, findings: [] };
}
