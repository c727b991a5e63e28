import { WAIVER_FOLDER } from '../../findings/waivers.ts';
import { isClaimed } from '../../policy/folders/apply.ts';
import { applyGate, type Decision } from '../../policy/gate.ts';
import { lockedReviewers } from '../../policy/selection/selection.ts';
import type { Context } from '../context.ts';
import type { Answers } from './ask.ts';
import type { Grounded } from './ground.ts';
import type { Planned } from './plan.ts';

/** All that the stages from ask to decide found. */
export interface Decided extends Answers, Grounded {
  decision: Decision;
}

/** Applies the gate. */
export function decide(
  { policy, isBroken }: Pick<Context, 'policy' | 'isBroken'>,
  { selected, change }: Planned,
  { outcomes, entries }: Omit<Grounded, 'usage'>,
): Decision {
  const { skipped, reviewable, selection } = selected;
  return applyGate(policy.gate, {
    outcomes,
    entries,
    addsWaivers:
      change.waivers.proposed.length > 0 && change.bookkeeping.some(({ file }) => file.startsWith(`${WAIVER_FOLDER}/`)),
    isPolicyBroken: isBroken,
    lockedReviewers: lockedReviewers(selection),
    isUnclaimed: !skipped && reviewable.some(({ path }) => !isClaimed(selection, path)),
  });
}
