import lt from 'semver/functions/lt.js';
import { checkPlugin } from '../agent/set-up.ts';
import type { Failure } from '../findings/outcome.ts';
import { type Repository, workingTree } from '../git/repository.ts';
import { hookWarnings, outdatedHook, whyNotLive } from '../hooks/health.ts';
import { findHookLocation } from '../hooks/location.ts';
import { teammatesGetNoHook } from '../hooks/prepare-script.ts';
import { openForHook, recordNodeAndClaude } from '../hooks/programs.ts';
import { findClaude, MINIMUM_VERSION, runBriefly } from '../models/backends/claude-executable.ts';
import { projectConnection } from '../models/backends/claude-settings.ts';
import { underAgent } from '../models/backends/claude-stream.ts';
import { loadPolicy } from '../policy/load.ts';
import type { GateRule, Policy } from '../policy/policy.ts';
import { verifyFor } from '../policy/selection/verify.ts';
import { toJson } from '../report/json.ts';
import { CAUSE_TEXTS } from '../report/missing.ts';
import { problemJson, problemsText } from '../report/problems-text.ts';
import { fromEnvironment } from '../review/request.ts';
import { type Problem, UserError } from '../system/user-error.ts';
import { firstWords, plural } from '../system/words.ts';
import type { Shell } from './define.ts';

/** For `merge-tree --write-tree` and `cat-file -z`. */
const MINIMUM_GIT = '2.38.0';

const NEVER_REVIEWED = {
  message: '`verify` is none for every branch, so no push is reviewed.',
  hint: 'Set `verify: changed` in the config.',
};

const NEVER_BLOCKS = {
  message: 'No gate rule blocks on what a reviewer finds, so a rejected push goes through.',
  hint: 'Keep the gate rule `rejected` of review:base, or add one with `outcome: block`.',
};

const ONLY_REPORTS = {
  message: '`trust` is high, so findings are reported and do not stop a push.',
  hint: 'Set `trust: low` in the config to have them block.',
};

const IN_SANDBOX = {
  message: "This runs inside Claude Code's sandbox, from which the reviewers may not reach the model.",
  hint: CAUSE_TEXTS.sandbox.remedy,
};

const isNeverReviewed = (policy: Policy) =>
  [verifyFor(policy, undefined), ...Object.values(policy.verify)].every((level) => level === 'none');

const blocksOnFindings = ({ outcome, when }: GateRule) =>
  outcome === 'block' && !when.cause && (when.anyVerdict?.some((verdict) => verdict !== 'MISSING') ?? true);

/** These are meant for one push. Exported, they hold for all of them. */
function switchesLeftOn(env: NodeJS.ProcessEnv): Problem[] {
  const { offline, override } = fromEnvironment(env);
  return [
    ...(offline ? [{ message: 'REVIEW_OFFLINE is set, so no reviewer is asked.', hint: 'Unset it.' }] : []),
    ...(override ? [{ message: 'REVIEW_OVERRIDE is set, so rejections are overridden.', hint: 'Unset it.' }] : []),
  ];
}

interface Check {
  name: string;
  /** What it found, if all is well. */
  detail?: string;
  errors: Problem[];
  /** These do not fail the check. */
  warnings: Problem[];
}

/** Each returns what it found, or throws what is wrong. */
const CHECKS: Record<string, (repository: Repository, warnings: Problem[]) => Promise<string>> = {
  async git({ git }) {
    const version = /\d+\.\d+\.\d+/.exec(await git.text(['--version']))?.[0] ?? '0.0.0';
    if (lt(version, MINIMUM_GIT, { loose: true }))
      throw new UserError({ message: `git ${version} is too old.`, hint: `Install ${MINIMUM_GIT} or later.` });
    return version;
  },
  async policy(repository, warnings) {
    const { policy } = await loadPolicy({
      root: workingTree(repository),
      store: repository.store,
      env: repository.env,
    });
    if (isNeverReviewed(policy)) throw new UserError(NEVER_REVIEWED);
    if (!policy.gate.some(blocksOnFindings)) throw new UserError(NEVER_BLOCKS);
    if (policy.trust === 'high') warnings.push(ONLY_REPORTS);
    return `valid, with ${plural(policy.rules.length, 'rule')} and ${plural(policy.reviewers.length, 'reviewer')}`;
  },
  async hook(repository, warnings) {
    const location = await findHookLocation(repository);
    const fault = await whyNotLive(location);
    // Claude Code's sandbox lets nothing write git's config.
    if (!fault && !repository.env.SANDBOX_RUNTIME) await recordNodeAndClaude(repository.git, repository.env);
    warnings.push(...outdatedHook(location), ...teammatesGetNoHook(location.root, repository.cwd));
    const problems = [fault ?? [], await hookWarnings(location), switchesLeftOn(repository.env)].flat();
    if (problems.length > 0) throw new UserError(...problems);
    return 'live';
  },
  async claude(repository, warnings) {
    const problem = (failure: Failure): Problem => {
      const { cause, detail } = underAgent(failure, repository.env) ?? failure;
      return { message: `${CAUSE_TEXTS[cause].what}: ${detail}.`, hint: CAUSE_TEXTS[cause].remedy };
    };
    const claude = await findClaude(repository);
    if ('failure' in claude) throw new UserError(problem(claude.failure));
    const connection = await projectConnection(repository);
    if ('failure' in connection) throw new UserError(problem(connection.failure));
    const status = await runBriefly(claude.path, ['auth', 'status'], { ...repository.env, ...connection.env });
    const isLoggedOut = /"loggedIn":\s*false/.test(status.stdout);
    if (isLoggedOut && !connection.apiKeyHelper)
      throw new UserError(problem({ cause: 'login', detail: '`claude auth status` says that it is not logged in' }));
    if (!isLoggedOut && !status.succeeded) {
      const said = firstWords(status.stderr || status.stdout);
      throw new UserError({
        message: `\`claude auth status\` ended with ${status.how}. ${said}`.trim(),
        hint: `Run ${claude.path} by hand, and reinstall it if it does not start.`,
      });
    }
    if (repository.env.SANDBOX_RUNTIME) warnings.push(IN_SANDBOX);
    return `${claude.version ?? `of unknown version (${MINIMUM_VERSION} or later is needed)`}, logged in`;
  },
  plugin: checkPlugin,
};

export async function doctor(shell: Shell, { json }: { json?: boolean }): Promise<number> {
  // It checks the claude that the hook would find.
  const repository = await openForHook(shell);
  const { print, say, style } = shell.stdout;
  const checks: Check[] = [];
  for (const [name, run] of Object.entries(CHECKS)) {
    const check: Check = { name, errors: [], warnings: [] };
    try {
      check.detail = await run(repository, check.warnings);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      check.errors = error.problems;
    }
    checks.push(check);
    if (json) continue;
    if (isWell(check)) say({ lead: '✓ ', text: `${name}: ${check.detail}`, paintLead: style.colors.green });
    else say({ lead: '✗ ', text: name, paintLead: style.colors.red });
    print([...problemsText(check.errors, style), ...problemsText(check.warnings, style, 'WARNING')]);
  }
  const ok = checks.every(isWell);
  if (json) print([toJson({ schema_version: 1, ok, checks: checks.map(checkJson) })]);
  return ok ? 0 : 1;
}

const isWell = ({ errors }: Check) => errors.length === 0;

const checkJson = (check: Check) => ({
  name: check.name,
  ok: isWell(check),
  detail: check.detail ?? null,
  errors: check.errors.map(problemJson),
  warnings: check.warnings.map(problemJson),
});
