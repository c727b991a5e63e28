import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setUpAgents } from '../agent/set-up.ts';
import { openRepository, type Repository } from '../git/repository.ts';
import { hookWarnings, whyNotLive } from '../hooks/health.ts';
import { type SetUpOptions, setUpHooks } from '../hooks/install.ts';
import { findHookLocation, whyNoHooks } from '../hooks/location.ts';
import { teammatesGetNoHook } from '../hooks/prepare-script.ts';
import { provideSchema, STARTER_FILE, starterConfig } from '../hooks/starter-config.ts';
import { findConfig } from '../policy/find-config.ts';
import { Inputs } from '../policy/inputs.ts';
import { DEFAULT_POLICY } from '../policy/layers.ts';
import { loadPolicy } from '../policy/load.ts';
import { CAUSE_TEXTS } from '../report/missing.ts';
import { problemsText } from '../report/problems-text.ts';
import { claudeName, findExecutable } from '../system/processes.ts';
import { UserError, unlessUserError } from '../system/user-error.ts';
import type { Shell } from './define.ts';
import { askForPolicy, builtInPolicy, costRows, switchPolicy } from './init-policy.ts';

export async function init(
  shell: Shell,
  { agent, background, prepare, policy }: SetUpOptions & { agent?: boolean; policy?: string },
): Promise<number> {
  const named = policy === undefined ? undefined : builtInPolicy(policy);
  const repository = prepare ? await cloneToPrepare(shell) : await openRepository(shell.cwd, shell.env);
  if (!repository) return 0;
  const location = await findHookLocation(repository);
  const { root } = location;
  const noHooks = whyNoHooks(location);
  if (noHooks) throw new UserError(noHooks);
  // `npm pack` runs prepare too, and scripts read the tarball's name from its stdout.
  const { print, say, style } = prepare ? shell.stderr : shell.stdout;
  const done = (text: string) => say({ lead: '✓ ', text, paintLead: style.colors.green });

  const config = findConfig(root, new Inputs(root, shell.env)).file;
  const answered = config || named || prepare ? undefined : await askForPolicy(shell.stdout, repository, root);
  const chosen = named ?? answered;
  const schema = provideSchema(root, repository.store);
  if (config && chosen) {
    await switchPolicy({ root, store: repository.store, env: shell.env }, config, chosen);
    done(`${config} now extends ${chosen}`);
  } else if (!prepare) {
    if (!config) writeFileSync(join(root, STARTER_FILE), starterConfig(schema, chosen), { flag: 'wx' });
    done(config ? `Kept ${config}` : `Wrote ${STARTER_FILE}, which extends ${chosen ?? DEFAULT_POLICY}`);
  }

  for await (const step of setUpHooks(location, { background, prepare })) done(step);

  const fault = await whyNotLive(location);
  if (fault) throw new UserError(fault);
  await loadPolicy({ root, store: repository.store, env: shell.env });
  done('The hook is live and the policy is valid');
  if (agent) for await (const step of setUpAgents(repository)) done(step);
  if (!prepare && !answered) say('', ...(await costRows(repository, root)));
  const { what, remedy } = CAUSE_TEXTS['not-installed'];
  const noClaude = findExecutable(claudeName(shell.env), shell.env, shell.cwd)
    ? []
    : [
        {
          message: `${what}, so pushes will be blocked.`,
          hint: `${remedy} REVIEW_OFFLINE=1 pushes with the secret scan alone.`,
        },
      ];
  print(
    problemsText(
      [...(await hookWarnings(location)), ...teammatesGetNoHook(root, shell.cwd), ...noClaude],
      style,
      'WARNING',
    ),
  );
  if (!prepare)
    say(
      '',
      `${config ? 'Commit' : `Commit ${STARTER_FILE},`} and push as usual. \`review explain\` shows who will review, and why.`,
    );
  return 0;
}

async function cloneToPrepare(shell: Shell): Promise<Repository | undefined> {
  // A CI job that pushes has no claude, and is gated by `review run` instead.
  if (shell.env.CI && !findExecutable(claudeName(shell.env), shell.env, shell.cwd)) return undefined;
  const repository = await unlessUserError(() => openRepository(shell.cwd, shell.env));
  // A copy of the project that was unpacked inside some other repository must not gate that one.
  const isTracked = await repository?.git.ask(['ls-files', '--', `:(literal)${shell.cwd}`]);
  return isTracked ? repository : undefined;
}
