import { excessOf, type Size, sizeOf } from '../../change/diff/size.ts';
import { changesBetween } from '../../change/net-diff.ts';
import { NO_USAGE } from '../../findings/outcome.ts';
import { pathsOf } from '../../git/changed-file.ts';
import { readHead } from '../../git/outline.ts';
import type { Run } from '../../memory/run.ts';
import { markAdvisory } from '../../policy/advisory.ts';
import { applyGate } from '../../policy/gate.ts';
import type { Project } from '../../policy/policy.ts';
import { explain, NOBODY_PICKED } from '../../policy/selection/explanation.ts';
import { messageOfCommit } from '../../policy/selection/facts.ts';
import { ignoreMatcher } from '../../policy/selection/ignore.ts';
import { lockedReviewers, selectInTime } from '../../policy/selection/selection.ts';
import { verifyFor } from '../../policy/selection/verify.ts';
import { maskSecrets } from '../../secrets/find.ts';
import { looksBinary } from '../../system/encoding.ts';
import type { Context } from '../context.ts';
import type { Request } from '../request.ts';
import { type Naming, runHeader } from '../run-of.ts';
import { type Measured, type MeasuredFile, UNREAD_FACTOR } from './measure.ts';

const UNSCANNED = 'The change was only measured: not scanned for secrets, and not matched against rules about lines.';

/**
 * The run of a change that is plainly over a limit, made before the costly stages. It can only block.
 * Whatever could let such a change pass has to go through those stages, and `plan` then applies the limits.
 */
export async function refuseIfTooLarge(
  context: Context,
  request: Naming & Pick<Request, 'override' | 'sizeOverride' | 'offline'>,
  measured: Measured,
  started: Date,
): Promise<Run | undefined> {
  const { policy } = context;
  const { override, sizeOverride, offline, target } = request;
  if (override || sizeOverride || offline || verifyFor(policy, target.destination) === 'none') return undefined;
  const { reviewable, leftOut } = await sortFiles(context, measured);
  const { size, excess } = await weigh(context, measured, reviewable);
  if (!excess) return undefined;

  const selection = selectInTime(policy, {
    messages: await maskSecrets(measured.range.commits.map(messageOfCommit)),
    paths: measured.files.flatMap(pathsOf),
    fileCount: measured.files.length,
    lines: [],
    branch: target.destination,
    requested: request.with ?? [],
  });
  const explanation = explain(selection, NOBODY_PICKED.plans);
  const failure = { kind: 'missing', cause: 'over-limit', detail: excess } as const;
  const outcomes = markAdvisory(
    explanation.selected.map((reviewer) => ({ reviewer, ...failure })),
    policy,
  );
  const decision = applyGate(policy.gate, { outcomes, entries: [], lockedReviewers: lockedReviewers(selection) });
  // Code that needs nobody's verdict may be of any size.
  if (decision.status !== 'REJECTED') return undefined;
  const unreviewed = reviewable.map(({ path }) => path);
  return {
    ...runHeader(context, request, measured.range, started),
    selection: explanation,
    outcomes,
    entries: [],
    decision,
    coverage: { reviewed: [], unreviewed, leftOut, changedLines: size.lines ?? 0, parts: 0 },
    usage: NO_USAGE,
    isUnscanned: true,
    notices: [...context.notices, ...(target.notices ?? []), UNSCANNED],
  };
}

/** A lock may bring more files into review, so the reviewable ones are the fewest that there can be. */
async function sortFiles({ policy, repository }: Project, { files, generated, packages }: Measured) {
  const ignoredBy = ignoreMatcher(policy.ignore, policy.paths);
  const reviewable: MeasuredFile[] = [];
  const leftOut: Run['coverage']['leftOut'] = [];
  for (const file of files) {
    const [oid, size] = file.newSize > 0 ? [file.newOid, file.newSize] : [file.oldOid, file.oldSize];
    // Git calls some text binary. That matters here only where one file could be over the limit.
    const binary =
      file.lines === undefined && (size <= policy.limits.maxBytes || looksBinary(await readHead(repository.git, oid)));
    const rules = pathsOf(file).map((path) => ignoredBy(path, { binary, generated: generated.has(path), packages }));
    const [rule] = rules;
    if (rule && rules.every(Boolean)) leftOut.push({ file: file.path, rule: rule.id, origin: rule.origin });
    else reviewable.push(file);
  }
  return { reviewable, leftOut };
}

/** Git's figures decide, unless leaving out the images in base64 could bring the change within the limits. */
async function weigh(context: Project, { range }: Measured, files: MeasuredFile[]) {
  const { limits } = context.policy;
  const rough = roughSize(files, limits.maxBytes * UNREAD_FACTOR);
  if (!excessOf(rough, limits) || excessOf(rough, limits, UNREAD_FACTOR))
    return { size: rough, excess: excessOf(rough, limits) };
  const paths = new Set(files.map(({ path }) => path));
  const size = sizeOf((await changesBetween(context, range.base, range.tip)).filter(({ path }) => paths.has(path)));
  return { size, excess: excessOf(size, limits) };
}

/** A diff has at least the bytes by which its files grow or shrink. An edited file too large to compare counts in full. */
function roughSize(files: readonly MeasuredFile[], mostBytes: number): Size {
  const size = { lines: 0, bytes: 0 };
  for (const { lines = 0, oldOid, newOid, oldSize, newSize } of files) {
    const larger = Math.max(oldSize, newSize);
    size.lines += lines;
    size.bytes += larger > mostBytes && oldOid !== newOid ? larger : Math.abs(newSize - oldSize);
  }
  return size;
}
