import { decide as applyGate, type Decision } from '../core/findings/gate.ts';
import { isClaimed } from '../core/folders.ts';
import { lockedReviewers } from '../core/selection/selection.ts';
import type { Context } from './context.ts';
import type { Grounded } from './ground.ts';
import type { Planned } from './plan.ts';

export function decide({ policy }: Context, { selected }: Planned, grounded: Grounded): Decision {
  const { outcomes, entries, auditFailure } = grounded;
  if (auditFailure) return { status: 'REJECTED', triggers: [] };
  const { skipped, reviewable, selection } = selected;
  return applyGate(policy.gate, {
    outcomes,
    entries,
    lockedReviewers: lockedReviewers(selection),
    isUnclaimed: !skipped && reviewable.some(({ path }) => !isClaimed(selection, path)),
  });
}
