import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { onExit } from '../system/cleanup.ts';
import { errorCode } from '../system/files.ts';
import { environmentWithout, findExecutable, IS_WINDOWS, killTree } from '../system/processes.ts';
import { UserError } from '../system/user-error.ts';

export interface GitOptions {
  input?: string | Buffer | Readable;
  /** Exit statuses that are answers rather than failures. */
  allow?: number[];
  /** For calls to a remote: no prompt is possible, and the call is ended after this long. */
  timeoutSeconds?: number;
  /** Takes stdout piece by piece, in place of collecting it. If it answers `'enough'`, git is ended. */
  onData?: (chunk: Buffer) => unknown;
}

export class GitError extends UserError {
  readonly detail: string;

  constructor(command: string, detail: string) {
    super({
      message: `git ${command} failed: ${detail}`,
      hint: 'Fix what git reports, then try again. `review doctor` checks the set-up.',
    });
    this.detail = detail;
  }
}

/** Runs git in one folder and environment. */
export class Git {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.cwd = cwd;
    this.env = env;
  }

  with(variables: NodeJS.ProcessEnv): Git {
    return new Git(this.cwd, { ...this.env, ...variables });
  }

  async bytes(args: string[], { input, allow = [], timeoutSeconds, onData }: GitOptions = {}): Promise<Buffer> {
    const isRemote = timeoutSeconds !== undefined;
    // Some of git's messages are matched, so it has to speak English. This variable changes nothing else in the locale.
    const env = { ...this.env, LANGUAGE: 'en', ...(isRemote && NO_PROMPTS) };
    // A detached child has no terminal, so ssh cannot ask for a passphrase.
    const child = spawn(findGit(env), args, {
      cwd: this.cwd,
      env,
      detached: isRemote && !IS_WINDOWS,
      windowsHide: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    }) as ChildProcessByStdio<Writable | null, Readable, Readable>;
    const kill = onExit(() => (isRemote ? killTree(child.pid) : child.kill()));
    const stdout: Buffer[] = [];
    let stderr = '';
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
    });
    child.stdin?.on('error', () => {});
    if (child.stdin && input instanceof Readable) input.pipe(child.stdin);
    else child.stdin?.end(input);
    let timer: NodeJS.Timeout | undefined;
    return new Promise<Buffer>((done, fail) => {
      const command = args.find((arg, index) => /^[a-z]/.test(arg) && args[index - 1] !== '-c') ?? '';
      if (isRemote)
        timer = setTimeout(
          () => fail(new GitError(command, `no answer in ${timeoutSeconds} s`)),
          timeoutSeconds * 1000,
        );
      child.stdout.on('data', (chunk) => {
        if (!onData) stdout.push(chunk);
        else if (onData(chunk) === 'enough') {
          child.stdout.destroy();
          done(Buffer.alloc(0));
        }
      });
      child.on('error', (error) => fail(errorCode(error) === 'ENOENT' ? gitNotFound() : error));
      child.on('close', (status, signal) => {
        if (status === 0 || allow.includes(status ?? -1)) done(Buffer.concat(stdout));
        else
          fail(
            new GitError(command, stderr.trim().replace(/^(fatal|error): /, '') || `it ended with ${status ?? signal}`),
          );
      });
    }).finally(() => {
      clearTimeout(timer);
      kill();
    });
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\n').filter(Boolean);
  }

  /** Runs git for a question that it answers with a failure, such as an unset config key. A failure gives `undefined`. */
  ask(args: string[], options?: GitOptions): Promise<string | undefined> {
    return this.text(args, options).catch((error) => {
      if (error instanceof GitError) return undefined;
      throw error;
    });
  }
}

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GIT_ASKPASS: '',
  SSH_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
};

const gitNotFound = () => new UserError({ message: 'git is not on PATH.', hint: 'Install git 2.38 or later.' });

const gitByPath = new Map<string | undefined, string>();

/** Finds git's full path. Windows would look for a bare name in the current folder first: in the code under review. */
export function findGit(env: NodeJS.ProcessEnv): string {
  const searched = env.PATH ?? env.Path;
  const path = gitByPath.get(searched) ?? findExecutable('git', env);
  if (!path) throw gitNotFound();
  gitByPath.set(searched, path);
  return path;
}

export interface Repository {
  git: Git;
  /** The folder and the environment that it was opened with. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The top of the working tree; a bare repository has none. */
  root: string | undefined;
  /** Shared by all worktrees. */
  commonDir: string;
  /** Where git looks for hooks. Links in it are not followed, as they are by `findHookLocation`. */
  hooksFolder: string;
  /** Where review keeps its cache, views and records. */
  store: string;
  objectFormat: string;
  emptyTree: string;
}

export async function openRepository(cwd: string, inherited: NodeJS.ProcessEnv): Promise<Repository> {
  const env = environmentWithout(/^GIT_(DIFF_OPTS|EXTERNAL_DIFF|INDEX_FILE|PREFIX|\w+_PATHSPECS)$/, inherited);
  const query = [
    'rev-parse',
    // This comes before `--path-format=absolute`, which fails on an empty core.hooksPath.
    ...['--git-path', 'hooks'],
    '--path-format=absolute',
    '--git-dir',
    '--git-common-dir',
    '--show-object-format',
    '--is-bare-repository',
  ];
  if (!existsSync(cwd))
    throw new UserError({ message: `There is no folder ${cwd}.`, hint: 'Name a folder in a git repository.' });
  const probe = new Git(cwd, env);
  const answer =
    (await probe.ask([...query, '--show-toplevel'])) ?? (await probe.text(query).catch(explainNoRepository));
  const [hooks = '', gitDir = '', commonDir = '', objectFormat = 'sha1', isBare, topLevel] = answer.split('\n');
  if (gitDir.startsWith('--path-format'))
    throw new UserError({ message: 'This git is too old.', hint: 'Install git 2.38 or later.' });
  const root = isBare === 'true' ? undefined : await findRoot(probe, resolve(gitDir), topLevel && resolve(topLevel));
  const store = join(commonDir, 'review');
  const git = new Git(root ?? gitDir, {
    ...env,
    GIT_DIR: gitDir,
    GIT_WORK_TREE: root,
    // Replace refs and grafts are off, as they change what git shows. Before git 2.42 the plain switch is not enough.
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_REPLACE_REF_BASE: 'refs/review/no-replacements/',
    GIT_GRAFT_FILE: join(store, 'no-grafts'),
  });
  return {
    git,
    cwd,
    env: inherited,
    root,
    commonDir: resolve(commonDir),
    hooksFolder: resolve(cwd, hooks),
    store,
    objectFormat,
    emptyTree: createHash(objectFormat).update('tree 0\0').digest('hex'),
  };
}

/** Finds the top of the working tree. Git names none inside `.git`, and takes any current folder with only `--git-dir`. */
async function findRoot(git: Git, gitDir: string, topLevel: string | undefined): Promise<string> {
  const around = basename(gitDir) === '.git' ? dirname(gitDir) : undefined;
  const isGuess =
    around && around !== topLevel && !git.env.GIT_WORK_TREE && !(await git.ask(['config', 'core.worktree']));
  const root = isGuess ? around : topLevel;
  if (root) return root;
  throw new UserError({ message: `${git.cwd} is inside a git directory.`, hint: 'Run review from the working tree.' });
}

function explainNoRepository(error: unknown): never {
  if (!(error instanceof GitError) || !/not a git repository/.test(error.detail)) throw error;
  throw new UserError({
    message: 'This folder is not in a git repository.',
    hint: 'Change to one, or run `git init` first.',
  });
}

export function workingTree(repository: Repository): string {
  if (repository.root) return repository.root;
  throw new UserError({
    message: 'This command needs a working tree, and the repository is bare.',
    hint: 'Run it in a clone.',
  });
}
