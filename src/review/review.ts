import type { Run } from '../memory/run.ts';
import { saveRun } from '../memory/runs.ts';
import { Scheduler } from '../models/scheduler.ts';
import { secretsInCommit } from '../secrets/in-commit.ts';
import type { Context } from './context.ts';
import { contextFor } from './folder-policies.ts';
import { stopAtDamage } from './open-findings.ts';
import { withPanel } from './panel.ts';
import type { Request } from './request.ts';
import { runOf } from './run-of.ts';
import { ask, type Watcher } from './stages/ask.ts';
import { confirm } from './stages/confirm.ts';
import { type Decided, decide } from './stages/decide.ts';
import { ground } from './stages/ground.ts';
import { type Measured, measure } from './stages/measure.ts';
import { type Planned, plan } from './stages/plan.ts';
import { read } from './stages/read.ts';
import { record } from './stages/record.ts';
import { refuseIfTooLarge } from './stages/refuse.ts';
import { scan } from './stages/scan.ts';
import { select } from './stages/select.ts';

export interface Surroundings {
  watcher?: Watcher;
  /** Reviews that share one also share its deadline and its budget. */
  scheduler?: Scheduler;
}

export const newScheduler = ({ model, policy }: Context): Scheduler => new Scheduler(model, policy.claude);

/** The whole way from a range of commits to a decision. The hook, `run`, the fix loop and the library all come here. */
export async function review(shared: Context, request: Request, surroundings?: Surroundings): Promise<Run> {
  const started = new Date();
  const measured = await measure(shared, request.target);
  const refusal = await refuseIfTooLarge(shared, request, measured, started);
  if (refusal) {
    saveRun(shared.repository.store, refusal);
    return refusal;
  }
  const { context, planned } = await prepare(shared, request, measured);
  const decided = await judge(context, request, planned, surroundings);
  const run = await runOf(context, request, planned, decided, started);
  return record(context, request, { planned, decided, run });
}

/** The stages that call nobody. `explain`, `status` and the backtest take them too. The context gains the folders' policies. */
export async function prepare(shared: Context, request: Request, measured: Measured, { pastSecrets = false } = {}) {
  const [change, inTip] = await Promise.all([
    read(shared, request, measured),
    secretsInCommit(shared.repository, measured.range.tip),
  ]);
  const context = await contextFor(shared, change);
  await stopAtDamage(context.policy, request, change.ledger);
  const found = await scan(context, request, change, inTip);
  const secrets = pastSecrets ? { ...found, stopsCalls: false } : found;
  const selected = await select(context.policy, request, change, secrets);
  return { context, planned: await plan(context, request, { change, secrets, selected }) };
}

/** The stages that get the verdicts and weigh them. They store no finding and no run. */
export async function judge(
  context: Context,
  request: Pick<Request, 'target' | 'offline' | 'fresh' | 'override' | 'allowMissing'>,
  planned: Planned,
  { watcher, scheduler = newScheduler(context) }: Surroundings = {},
): Promise<Decided> {
  const setUp = { hidden: planned.secrets.hidden, scheduler, onWait: watcher?.waiting };
  return withPanel(context, request, setUp, async (panel) => {
    const answers = await ask(context.repository.store, panel, request, planned, watcher);
    const grounded = await ground(context, planned, answers);
    const confirmed = await confirm(context, panel, request, planned, grounded);
    return { ...answers, ...confirmed, decision: decide(context, planned, confirmed) };
  });
}
