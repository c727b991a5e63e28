import { type Explanation, explain } from '../core/selection/explanation.ts';
import { UserError } from '../core/user-error.ts';
import { peelToCommits } from '../git/objects.ts';
import { currentBranch } from '../git/remote.ts';
import { choosePlans, listPlans } from './change/plans.ts';
import { namePlans, selectInTime } from './evaluate.ts';
import type { Session } from './session.ts';

/** Who should be heard before any code exists, going by the plans and the task in words. */
export async function research(session: Session): Promise<Explanation> {
  const { repository, policy, options } = session;
  const [[tip], branch] = await Promise.all([peelToCommits(repository.git, ['HEAD']), currentBranch(repository.git)]);
  const plans = await choosePlans(session, await listPlans(session, tip), { tip, localBranch: branch }, []);
  if (!options.task && !plans.task) {
    throw new UserError({
      message: '--research has no work to go by.',
      hint: 'Give --task "what you will do", or --plan <file>.',
    });
  }
  const messages = options.task ? [{ source: '--task', text: options.task }] : [];
  const sources = { messages, paths: [], fileCount: 0, lines: [], branch, ...plans, requested: options.with ?? [] };
  return explain(selectInTime(policy, sources, { mode: 'research' }), namePlans(plans));
}
