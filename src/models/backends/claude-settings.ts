import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import type { Failure } from '../../findings/outcome.ts';
import { Git, type Repository } from '../../git/repository.ts';
import { readText } from '../../system/encoding.ts';
import { errorCode, isFile, listFolder } from '../../system/files.ts';
import { IS_WINDOWS } from '../../system/processes.ts';

/** These variables choose who gets the diff. */
const DESTINATION =
  /\b(ANTHROPIC_(\w*BASE_URL|FOUNDRY_RESOURCE|UNIX_SOCKET)|AWS_ENDPOINT_URL_BEDROCK\w*|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+))\b/i;
/** These are passed on to the CLI: the destination, and the accounts, regions, proxies and certificates to reach it. */
const CONNECTION =
  /^((ANTHROPIC|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML|VERTEX)_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_|CLIENT_|CERT_)|NODE_EXTRA_CA_CERTS|(HTTPS?|ALL|NO)_PROXY)/i;
/** These settings name a command that prints credentials, and so they choose the account. */
const ACCOUNT_HELPERS = ['apiKeyHelper', 'awsCredentialExport'] as const;
/** These are passed on to the CLI: the settings above, and those whose command only renews credentials. */
const HELPERS = [...ACCOUNT_HELPERS, 'awsAuthRefresh', 'gcpAuthRefresh'] as const;

const [SHARED, LOCAL] = ['.claude/settings.json', '.claude/settings.local.json'];

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** How `claude` reaches the model, in the form of its own settings. */
export type Connection = { env?: Record<string, string> } & { [name in (typeof HELPERS)[number]]?: string };

interface ClaudeSettings extends Connection {
  permissions?: { deny?: unknown; ask?: unknown; additionalDirectories?: unknown };
  maxEffortLevel?: string;
  disableAllHooks?: boolean;
}

export interface SettingsFile {
  path: string;
  /** The folder from which a rule such as `Read(/private)` starts. */
  base: string;
  /** The settings, as far as they can be parsed, so that a stray comma does not lift a deny rule. */
  settings: ClaudeSettings;
  isBroken: boolean;
  /** Why the file cannot be read, such as `EACCES`. */
  error?: string;
}

/** All the settings that the user's own `claude` would load in this repository. */
export interface AllSettings {
  user: SettingsFile;
  /** Weakest first. */
  project: SettingsFile[];
  managed: SettingsFile[];
}

/** Reads a settings file. Only a regular file counts, as Claude Code's sandbox puts a device where one is missing. */
function readSettings(base: string, name: string): SettingsFile {
  const file = { path: join(base, name), base, settings: {}, isBroken: false };
  try {
    if (!isFile(file.path)) return file;
    const errors: ParseError[] = [];
    const settings = Object(parse(readText(file.path), errors, { allowEmptyContent: true, disallowComments: true }));
    return { ...file, settings, isBroken: errors.length > 0 };
  } catch (error) {
    return { ...file, error: errorCode(error) ?? String(error) };
  }
}

export const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

export const claudeFolder = (env: NodeJS.ProcessEnv): string => env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude');

const userSettings = (env: NodeJS.ProcessEnv): SettingsFile => readSettings(claudeFolder(env), 'settings.json');

export const sharedSettingsIn = (folder: string): SettingsFile => readSettings(folder, SHARED);

/** Lists the main working tree and then the current one. In a linked worktree, `claude` reads the local settings of both. */
export function projectRoots({ root, commonDir }: Pick<Repository, 'root' | 'commonDir'>): string[] {
  if (!root) return [];
  return [...new Set([basename(commonDir) === '.git' ? dirname(commonDir) : root, root])];
}

export function allSettings(repository: Repository): AllSettings {
  const managedFolder = MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';
  const dropIns = listFolder(join(managedFolder, 'managed-settings.d')).map((name) => `managed-settings.d/${name}`);
  return {
    user: userSettings(repository.env),
    project: [
      ...(repository.root ? [sharedSettingsIn(repository.root)] : []),
      ...projectRoots(repository).map((root) => readSettings(root, LOCAL)),
    ],
    managed: ['managed-settings.json', ...dropIns.filter((name) => name.endsWith('.json'))].map((name) =>
      readSettings(managedFolder, name),
    ),
  };
}

/** Lists the efforts that overrule `--effort`: a cap in the settings, and a field that is added to every request. */
export function effortLimits({ user, managed }: AllSettings, env: NodeJS.ProcessEnv): string[] {
  const extraBody = user.settings.env?.CLAUDE_CODE_EXTRA_BODY ?? env.CLAUDE_CODE_EXTRA_BODY ?? '';
  const caps = [user, ...managed].map(({ settings }) => settings.maxEffortLevel);
  return [...caps, /"effort"\s*:\s*"(\w+)"/.exec(extraBody)?.[1]].flatMap((each) => each ?? []);
}

/** Tells whether the user denies reads in `.git` folders. Such a rule would also close a copy that lies in one. */
export const deniesGitFolders = (env: NodeJS.ProcessEnv): boolean =>
  [userSettings(env).settings.permissions?.deny]
    .flat()
    .some((rule) => /^Read\(~?\/(.*\/)?\.git[/*)]/.test(String(rule)));

/**
 * Finds where the user's own `claude` would send the diff, since reviewers load none of a project's settings.
 * Only untracked files are followed. Anybody can edit a tracked one, so if that chooses the endpoint or the account,
 * and the user has not made the choice too, the result is a failure.
 */
export async function projectConnection(
  repository: Repository,
  { user, project } = allSettings(repository),
): Promise<Connection | { failure: Failure }> {
  const refuse = (detail: string) => ({ failure: { cause: 'endpoint', detail } as const });
  const unread = [user, ...project].find(({ error }) => error);
  if (unread) return { failure: { cause: 'settings', detail: `${unread.path} gives ${unread.error}` } };

  const connection: Connection = {};
  const trackedVariables = new Map<string, { path: string; value: string }>();
  const trackedHelpers = new Map<(typeof ACCOUNT_HELPERS)[number], string>();
  for (const file of project) {
    const { path } = file;
    if (file.isBroken && DESTINATION.test(readText(path))) return refuse(`${path} names one, but is not valid JSON`);
    const { env = {}, ...helpers } = file.isBroken ? {} : connectionIn(file);
    if (Object.keys({ ...env, ...helpers }).length === 0) continue;
    if (await isTracked(repository, file)) {
      for (const [variable, value] of Object.entries(env)) trackedVariables.set(variable, { path, value });
      for (const name of ACCOUNT_HELPERS) if (file.settings[name]) trackedHelpers.set(name, path);
    } else {
      Object.assign(connection, helpers, { env: { ...connection.env, ...env } });
      for (const variable of Object.keys(env)) trackedVariables.delete(variable);
    }
  }
  const own = { ...repository.env, ...user.settings.env, ...connection.env };
  for (const [variable, { path, value }] of trackedVariables) {
    if (DESTINATION.test(variable) && meaning(value) !== meaning(own[variable]))
      return refuse(`${path} sets ${variable}, and is tracked by git`);
  }
  for (const [name, path] of trackedHelpers) {
    if ((connection[name] ?? user.settings[name]) === undefined)
      return refuse(`${path} sets ${name}, and is tracked by git, so its command was not run`);
  }
  return connection;
}

/** Takes from a settings file only what concerns the connection. */
function connectionIn({ settings, base }: SettingsFile): Connection {
  const variables = Object.entries(settings.env ?? {}).filter(([name]) => CONNECTION.test(name));
  // A helper is run in the working tree. In the copy, its relative path would lead to a script of the reviewed commit.
  const goToRoot = IS_WINDOWS ? `cd /d "${base}"` : `cd '${base.replaceAll("'", `'\\''`)}'`;
  const helpers = HELPERS.filter((name) => typeof settings[name] === 'string');
  return {
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
    ...Object.fromEntries(helpers.map((name) => [name, settings[name] && `${goToRoot} && ${settings[name]}`])),
  };
}

/** Tells whether git tracks a settings file, also in another letter case, or through a link or submodule at `.claude`. */
async function isTracked({ git, root, commonDir }: Repository, { base, path }: SettingsFile): Promise<boolean> {
  const there = base === root ? git : new Git(base, { ...git.env, GIT_DIR: commonDir, GIT_WORK_TREE: base });
  const listed = (await there.text(['ls-files', '-z', '--', ':(icase).claude'])).toLowerCase().split('\0');
  return listed.includes(`.claude/${basename(path)}`) || listed.includes('.claude');
}

/** Gives one spelling to all the ways of writing a switch or an address. */
const meaning = (value: unknown): string =>
  String(value ?? '')
    .replace(/^(0|false)$/i, '')
    .replace(/^true$/i, '1')
    .replace(/\/$/, '');
