import type { Run } from '../core/run.ts';
import { Scheduler } from '../reviewers/scheduler.ts';
import { ask, type Watcher } from './ask.ts';
import { confirm } from './confirm.ts';
import type { Context } from './context.ts';
import { decide } from './decide.ts';
import { contextFor } from './folder-policies.ts';
import { ground } from './ground.ts';
import { measure } from './measure.ts';
import { plan } from './plan.ts';
import { read } from './read.ts';
import { record } from './record.ts';
import { refuseIfTooLarge } from './refuse.ts';
import type { Request } from './request.ts';
import { scan } from './scan.ts';
import { select } from './select.ts';

export interface Surroundings {
  watcher?: Watcher;
  /** Reviews that share one also share its deadline and its budget. */
  scheduler?: Scheduler;
}

export const newScheduler = ({ model, policy }: Context): Scheduler => new Scheduler(model, policy.claude);

/** The whole way from a range of commits to a decision. The hook, `run`, the fix loop and the library all come here. */
export async function review(
  shared: Context,
  request: Request,
  { watcher, scheduler = newScheduler(shared) }: Surroundings = {},
): Promise<Run> {
  const started = new Date();
  const measured = await measure(shared, request);
  const refusal = await refuseIfTooLarge(shared, request, measured, started);
  if (refusal) return refusal;
  const change = await read(shared, request, measured);
  const context = await contextFor(shared, change);
  const secrets = await scan(context, request, change);
  const selected = select(context, request, change, secrets);
  const planned = await plan(context, request, { change, secrets, selected });
  const answers = await ask(context, request, planned, scheduler, watcher);
  const grounded = await ground(context, planned, answers);
  const confirmed = await confirm(context, request, planned, grounded, scheduler, watcher);
  const decision = decide(context, planned, confirmed);
  return record(context, request, planned, { ...answers, ...confirmed, decision, started });
}
