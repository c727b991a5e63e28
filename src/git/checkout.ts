import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment, IS_WINDOWS } from '../system/processes.ts';
import { Git, GitError, type Repository } from './repository.ts';

/**
 * A commit's exact bytes in `<folder>/tree`. It has a git directory of its own that shares only the objects,
 * so none of the user's hooks, filters or sparse patterns apply, and nothing of the user's can be touched.
 */
export class Checkout {
  readonly tree: string;
  readonly git: Git;
  private readonly repository: Repository;

  /** Without `symlinks` a link is a plain file holding its target, so it cannot lead outside. */
  constructor(repository: Repository, folder: string, { symlinks = false } = {}) {
    const gitDir = join(folder, 'git');
    this.repository = repository;
    this.tree = join(folder, 'tree');
    this.git = new Git(this.tree, {
      ...childEnvironment(repository.env),
      GIT_DIR: gitDir,
      GIT_WORK_TREE: this.tree,
      GIT_OBJECT_DIRECTORY: join(repository.commonDir, 'objects'),
      GIT_CONFIG_GLOBAL: join(gitDir, 'no-config'),
      GIT_CONFIG_NOSYSTEM: '1',
    });
    mkdirSync(this.tree, { recursive: true });
    if (existsSync(join(gitDir, 'HEAD'))) return;
    for (const name of ['refs', 'info']) mkdirSync(join(gitDir, name), { recursive: true });
    const core = `repositoryformatversion=1\nsymlinks=${symlinks}\nfilemode=${!IS_WINDOWS}\nlongpaths=true`;
    writeFileSync(join(gitDir, 'config'), `[core]\n${core}\n[extensions]\nobjectformat=${repository.objectFormat}\n`);
    writeFileSync(join(gitDir, 'info', 'attributes'), '* -filter -text -ident -working-tree-encoding\n');
    writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/none\n');
  }

  /** Writes only the files that differ, and restores any that were edited. */
  async moveTo(commit: string): Promise<void> {
    const move = () => this.git.bytes(['read-tree', '--reset', '-u', commit]);
    await move().catch(async (error) => {
      if (!(error instanceof GitError)) throw error;
      // In a partial clone only the real repository can fetch missing blobs, and a diff makes it do so.
      await this.repository.git.bytes(['diff-tree', '-r', '--shortstat', this.repository.emptyTree, commit]);
      await move();
    });
  }

  async removeUntracked(): Promise<void> {
    await this.git.bytes(['clean', '-ffdxq']);
  }

  /** Stores the folder as it is now, but with the paths that `keepOld` picks as they are in `since`. */
  async snapshot(since: string, keepOld: (path: string) => boolean): Promise<{ tree: string; kept: string[] }> {
    await this.git.bytes(['add', '--all', '--force']);
    const changed = await this.git.text(['diff-index', '--cached', '--name-only', '-z', since]);
    const kept = changed.split('\0').filter((path) => path && keepOld(path));
    if (kept.length > 0) await this.git.bytes(['--literal-pathspecs', 'reset', '--quiet', since, '--', ...kept]);
    return { tree: await this.git.text(['write-tree']), kept };
  }
}
