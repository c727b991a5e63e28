import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Repository } from '../git/repository.ts';
import { digest } from '../system/digest.ts';
import { inTemporaryFolder, readIfPresent, remove } from '../system/files.ts';
import { findExecutable } from '../system/processes.ts';
import { type Ending, supervise } from '../system/supervise.ts';
import { UserError } from '../system/user-error.ts';
import type { Receipt } from './statement.ts';

/** A signature for a commit or a file is not valid in this namespace, nor the other way round. */
export const NAMESPACE = 'stakeholder-review';
/** Long enough to touch a hardware key. */
const SECONDS = 20;

/** How git tells a public key from the path of a key. */
const PUBLIC_KEY = /^(key::|ssh-)/;

const KEY_HINT = 'Set REVIEW_SIGNING_KEY to an SSH key that has no passphrase, or that ssh-agent holds.';

/** A key, and the program that signs with it. */
export interface SigningKey {
  /** What the program is given after `-f`. */
  path: string;
  /** Tells this key from others. */
  fingerprint: string;
  /** Git's `gpg.ssh.program`, if it takes the place of ssh-keygen. */
  program?: string;
  /** Only the public key is at hand, and an agent holds the private one. */
  isInAgent?: boolean;
}

/** Signs as git does, and checks with OpenSSH's ssh-keygen. Both take files, which lie in a folder of their own. */
export class SshKeygen {
  private readonly repository: Repository;
  private readonly executable: string;
  private readonly folder: string;
  private readonly written = new Set<string>();

  static async use<T>(repository: Repository, work: (ssh: SshKeygen) => Promise<T>): Promise<T> {
    const executable = findExecutable('ssh-keygen', repository.env, repository.cwd);
    if (!executable)
      throw new UserError({ message: 'ssh-keygen is not on PATH.', hint: 'Install OpenSSH 8.2 or later.' });
    return inTemporaryFolder((folder) => work(new SshKeygen(repository, executable, folder)));
  }

  private constructor(repository: Repository, executable: string, folder: string) {
    this.repository = repository;
    this.executable = executable;
    this.folder = folder;
  }

  /** The user's key: the one in REVIEW_SIGNING_KEY, else the SSH key with which git signs. */
  async signingKey(): Promise<SigningKey> {
    const { env, cwd } = this.repository;
    const key: Omit<SigningKey, 'fingerprint'> = env.REVIEW_SIGNING_KEY
      ? { path: resolve(cwd, env.REVIEW_SIGNING_KEY) }
      : await this.gitSigningKey();
    const listed = /SHA256:\S+/.exec((await this.run(['-l', '-f', key.path])).stdout)?.[0];
    // Another program may know its keys by names that mean nothing to ssh-keygen.
    const fingerprint = listed ?? (key.program && key.path);
    // The path is not shown, because the variable may hold the key itself by mistake.
    if (!fingerprint)
      throw new UserError({ message: 'The signing key is not the path of an SSH key.', hint: KEY_HINT });
    return { ...key, fingerprint };
  }

  /** The arguments are git's, apart from the namespace: programs such as a password manager's expect just these. */
  async sign({ path, program, isInAgent }: SigningKey, text: string): Promise<string> {
    const file = this.file(text);
    // ssh-keygen finds the agent without -U, which its older releases do not know.
    const args = ['-Y', 'sign', '-n', NAMESPACE, '-f', path, ...(program && isInAgent ? ['-U'] : []), file];
    const ending = await this.run(args, '', program);
    const signature = String(readIfPresent(`${file}.sig`) ?? '').replaceAll('\r', '');
    remove(`${file}.sig`);
    const name = program ? 'gpg.ssh.program' : 'ssh-keygen';
    if (!ending.succeeded) throw new UserError({ message: `${name} could not sign: ${why(ending)}`, hint: KEY_HINT });
    if (program && !(await this.isIntact({ signature, signedText: text })))
      throw new UserError({ message: `${name} made no signature in the namespace ${NAMESPACE}.`, hint: KEY_HINT });
    return `${signature.trim()}\n`;
  }

  /** Whether the signature fits the text, whoever made it. */
  async isIntact({ signature, signedText }: Pick<Receipt, 'signature' | 'signedText'>): Promise<boolean> {
    const args = ['-Y', 'check-novalidate', '-n', NAMESPACE, '-s', this.file(signature)];
    return (await this.run(args, signedText)).succeeded;
  }

  /** The names that the signers file has for a receipt's key. It does not check the signature. */
  async namesFor({ signature }: Receipt, signers: string): Promise<string[]> {
    const { stdout } = await this.run(['-Y', 'find-principals', '-f', this.file(signers), '-s', this.file(signature)]);
    return stdout.split('\n').filter(Boolean);
  }

  /** Checked as of now: a time taken from the receipt would let an expired key go on signing. */
  async isSignedBy({ signature, signedText }: Receipt, name: string, signers: string): Promise<boolean> {
    const files = ['-f', this.file(signers), '-s', this.file(signature)];
    return (await this.run(['-Y', 'verify', '-n', NAMESPACE, '-I', name, ...files], signedText)).succeeded;
  }

  private async gitSigningKey(): Promise<Omit<SigningKey, 'fingerprint'>> {
    const { git } = this.repository;
    const [format, configured, command, program] = await Promise.all([
      git.ask(['config', 'gpg.format']),
      git.ask(['config', '--type=path', 'user.signingKey']),
      git.ask(['config', 'gpg.ssh.defaultKeyCommand']),
      git.ask(['config', '--type=path', 'gpg.ssh.program']),
    ]);
    const key = format === 'ssh' && (configured || (command && (await this.defaultKey(command))));
    if (!key) throw new UserError({ message: 'There is no signing key.', hint: KEY_HINT });
    if (!PUBLIC_KEY.test(key)) return { path: key, program };
    return { path: this.file(key.replace(/^key::/, '')), program, isInAgent: true };
  }

  /** The first line that the command prints. Like git, it splits the command into words and starts no shell. */
  private async defaultKey(command: string): Promise<string> {
    const [program = '', ...args] = (command.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+/g) ?? []).map(unquote);
    const ending = await this.run(args, '', program);
    const [key = ''] = ending.stdout.split('\n');
    if (ending.succeeded && PUBLIC_KEY.test(key)) return key;
    throw new UserError({
      message: `gpg.ssh.defaultKeyCommand ${ending.succeeded ? 'printed no public key.' : `failed: ${why(ending)}`}`,
      hint: KEY_HINT,
    });
  }

  private file(content: string): string {
    const path = join(this.folder, digest(content));
    if (!this.written.has(path)) writeFileSync(path, content, { mode: 0o600 });
    this.written.add(path);
    return path;
  }

  /** Runs ssh-keygen or another program where git would, so that a relative path in git's settings means the same. */
  private run(args: string[], input = '', program?: string): Promise<Ending> {
    const { cwd } = this.repository.git;
    const env = { ...this.repository.env, SSH_ASKPASS_REQUIRE: 'never' };
    const executable = program === undefined ? this.executable : findExecutable(program, env, cwd);
    if (!executable)
      throw new UserError({ message: `Git's settings sign with ${program}, which was not found.`, hint: KEY_HINT });
    return supervise(executable, args, { cwd, env, input, signal: AbortSignal.timeout(SECONDS * 1000) });
  }
}

const why = ({ stopped, stderr, how }: Ending): string =>
  stopped ? `no answer in ${SECONDS} s` : stderr.trim().split('\n').at(-1) || how;

const unquote = (word: string): string =>
  word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? escaped ?? double?.replace(/\\(.)/g, '$1') ?? '',
  );

/** The public key in a signature. It comes after the word SSHSIG, a version and its own length. */
export function keyOf({ signature }: Receipt): string {
  const bytes = Buffer.from(signature.split('\n').slice(1, -2).join(''), 'base64');
  return bytes.length < 14 ? '' : bytes.toString('base64', 14, 14 + bytes.readUInt32BE(10));
}
