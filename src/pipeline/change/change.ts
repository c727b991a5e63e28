import { type ChangedFile, type Commit, pathsOf } from '../../core/diff/change.ts';
import { ignoreMatcher, type LeftOut, reviewableLines } from '../../core/diff/coverage.ts';
import type { Target } from '../../core/run.ts';
import { verifyFor } from '../../core/selection/verify.ts';
import { readDiff } from '../../git/diff.ts';
import { type Range, readRange } from '../../git/range.ts';
import { distinct, findSecrets, passagesOf, secretsIn } from '../../secrets/find.ts';
import { allLines, maskAll, type Secret, secretPieces } from '../../secrets/mask.ts';
import type { Session } from '../session.ts';
import { withoutBookkeeping } from './bookkeeping.ts';
import { type History, historyOf, readHistory, showsBinary } from './commit-history.ts';
import { choosePlans, listPlans, type Plans } from './plans.ts';

/** Exactly what a push brings. Unless it is skimmed, every secret in it is already masked. */
export interface Change extends Plans {
  range: Range;
  /** Without those that only record waivers or concerns. */
  commits: Commit[];
  files: ChangedFile[];
  /** Paths that commits touched and that end up as they were. */
  transient: string[];
  bookkeeping: LeftOut[];
  /** Those that this push adds. */
  secrets: Secret[];
  /** The values to hide, including those in removed and surrounding lines. */
  masked: string[];
  /** It is over the limit, and its lines were only counted. It can be refused, but not shown, sent or passed. */
  skimmed: boolean;
}

export async function readChange(session: Session, target: Target, { maySkim = false } = {}): Promise<Change> {
  const [range, planCandidates] = await Promise.all([
    readRange(session.repository, target.tip, target.known),
    listPlans(session, target.tip),
  ]);
  const net = await readWithResolutions(session, range);
  const { files, leftOut: bookkeeping } = await withoutBookkeeping(session, net);
  const skimmed = maySkim && willBeRefused(session, target, files);
  const history = skimmed ? { commits: range.commits, touched: [], secrets: [] } : await readSteps(session, range, net);
  const changed = new Set(net.flatMap(pathsOf));
  const plans = await choosePlans(
    session,
    planCandidates,
    target,
    files.map(({ path }) => path),
    range.commits,
  );
  const { task } = plans;
  const sendsUncommitted =
    task && range.commits.length > 0 && (session.options.plan || !planCandidates.committed.includes(task.path));
  const inPlan = sendsUncommitted && !skimmed ? await findSecrets(passagesOf(task.text, task.path)) : [];
  const secrets = distinct([...history.secrets, ...inPlan]);
  const shown = skimmed ? range.commits.flatMap(({ message }) => message.split('\n')) : allLines(files);
  const masked = secretPieces([...secrets, ...(await secretsIn([...shown, ...(task?.text.split('\n') ?? [])]))]);
  return {
    range,
    ...maskAll({ ...plans, commits: history.commits, files }, masked),
    transient: [...new Set([...range.conflicts, ...history.touched])].filter((path) => !changed.has(path)),
    bookkeeping,
    secrets,
    masked,
    skimmed,
  };
}

/** What the commits did on the way. For a single one that is the net diff, which saves a call. */
function readSteps(session: Session, { commits }: Range, net: ChangedFile[]): Promise<History> {
  const [first] = commits;
  return first && commits.length === 1 && first.parents.length <= 1
    ? historyOf(session, [{ commit: first, diffs: [net] }])
    : readHistory(session, commits);
}

function willBeRefused({ policy, options }: Session, { destination }: Target, files: ChangedFile[]): boolean {
  if (options.override || options.offline || verifyFor(policy, destination) === 'none') return false;
  const ignored = ignoreMatcher(policy.ignore, policy.paths);
  return reviewableLines(files.filter(({ path, binary }) => !ignored(path, binary))) > policy.limits.maxLines;
}

/** Where git leaves one side in place of conflict markers, choosing that side shows only against the other. */
async function readWithResolutions(session: Session, { base, bases, tip, conflicts }: Range): Promise<ChangedFile[]> {
  const files = await readNetDiff(session, base, tip);
  const unseen = new Set(conflicts);
  for (const path of files.flatMap(pathsOf)) unseen.delete(path);
  for (const side of bases) {
    if (unseen.size === 0) break;
    for (const file of await readNetDiff(session, side, tip)) if (unseen.delete(file.path)) files.push(file);
  }
  return files;
}

export async function readNetDiff({ repository, policy }: Session, base: string, tip: string): Promise<ChangedFile[]> {
  if (base === tip) return [];
  const ignored = ignoreMatcher(policy.ignore, policy.paths);
  const mustShow = showsBinary(policy);
  const files = await readDiff(repository.git, base, tip, { mustShow });
  // A file that moves out of an ignored place may never have been read, so it is shown as new, in full.
  // Git does not say whether a file that only moved is binary, so both are tried.
  const emerges = ({ status, oldPath, path }: ChangedFile) =>
    status === 'renamed' && [false, true].some((binary) => ignored(oldPath, binary) && !ignored(path, binary));
  if (!files.some(emerges)) return files;
  const unpaired = new Map(
    (await readDiff(repository.git, base, tip, { mustShow, renames: false })).map((file) => [file.path, file]),
  );
  return files.flatMap((file) => (emerges(file) ? pathsOf(file).flatMap((path) => unpaired.get(path) ?? []) : [file]));
}
