import type { Failure } from '../core/findings/outcome.ts';
import { plural } from '../core/text/words.ts';
import { type Problem, UserError } from '../core/user-error.ts';
import { openRepository, type Repository, workingTree } from '../git/repository.ts';
import { whyNotLive } from '../hooks/health.ts';
import { findHookLocation } from '../hooks/location.ts';
import { hookWarnings } from '../hooks/warnings.ts';
import { loadPolicy } from '../policy/load.ts';
import { CAUSE_TEXTS } from '../report/missing.ts';
import { problemsText } from '../report/problems-text.ts';
import { findClaude, isOlder, MINIMUM_VERSION, runBriefly } from '../reviewers/backends/claude-executable.ts';
import { outputTo } from '../terminal/output.ts';

/** For `merge-tree --write-tree` and `cat-file -z`. */
const MINIMUM_GIT = '2.38.0';

/** Each returns what it found to be well, or throws what is not. */
const CHECKS: Record<string, (repository: Repository) => Promise<string>> = {
  async git({ git }) {
    const version = /\d+\.\d+\.\d+/.exec(await git.text(['--version']))?.[0] ?? '0';
    if (isOlder(version, MINIMUM_GIT))
      throw new UserError({ message: `git ${version} is too old.`, hint: `Install ${MINIMUM_GIT} or later.` });
    return version;
  },
  async policy(repository) {
    const { policy } = await loadPolicy({ root: workingTree(repository), store: repository.store });
    return `valid, with ${plural(policy.rules.length, 'rule')} and ${plural(policy.reviewers.length, 'reviewer')}`;
  },
  async hook(repository) {
    const location = await findHookLocation(repository);
    const problems = [(await whyNotLive(location)) ?? [], await hookWarnings(location)].flat();
    if (problems.length > 0) throw new UserError(...problems);
    return 'live';
  },
  async claude({ store }) {
    const problem = ({ cause, detail }: Failure): Problem => ({
      message: `${CAUSE_TEXTS[cause].what}: ${detail}.`,
      hint: CAUSE_TEXTS[cause].remedy,
    });
    const claude = await findClaude(store);
    if ('failure' in claude) throw new UserError(problem(claude.failure));
    const status = await runBriefly(claude.path, ['auth', 'status']);
    if (!status.succeeded || /"loggedIn":\s*false/.test(status.stdout))
      throw new UserError(problem({ cause: 'login', detail: '`claude auth status` says so' }));
    return `${claude.version ?? `of unknown version (${MINIMUM_VERSION} or later is needed)`}, logged in`;
  },
};

export async function doctor(): Promise<number> {
  const repository = await openRepository();
  const { print, say, style } = outputTo(process.stdout);
  let status = 0;
  for (const [name, check] of Object.entries(CHECKS)) {
    try {
      say({ lead: '✓ ', text: `${name}: ${await check(repository)}`, paintLead: style.colors.green });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      say({ lead: '✗ ', text: name, paintLead: style.colors.red });
      print(problemsText(error.problems, style));
      status = 1;
    }
  }
  return status;
}
