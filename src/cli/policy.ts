import { existsSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { readRecentCommits } from '../git/range.ts';
import { currentBranch } from '../git/refs.ts';
import { openRepository } from '../git/repository.ts';
import { findConfig } from '../policy/find-config.ts';
import { compileAll, folderWarnings, type PolicyLocation, withAllFolders } from '../policy/folders/all.ts';
import { foldersAbove } from '../policy/folders/apply.ts';
import { FOLDER_CONFIGS } from '../policy/folders/load.ts';
import { CONFIG_PLACES, Inputs, PACK_FILE } from '../policy/inputs.ts';
import { loadPolicy } from '../policy/load.ts';
import { replacedRoles } from '../policy/merge-reviewers.ts';
import { describeOrigin, type Policy } from '../policy/policy.ts';
import { policyWarnings, waitingCommands } from '../policy/selection/dead-rules.ts';
import type { Explanation } from '../policy/selection/explanation.ts';
import { SIGNERS_FILE, signersProblems } from '../policy/signers-file.ts';
import { checkOutCommit } from '../policy/trusted-policy.ts';
import { printFolder, printPolicy } from '../policy-tools/print.ts';
import { type Replayed, replay } from '../policy-tools/replay.ts';
import { replayReport, replayRows } from '../policy-tools/replay-report.ts';
import { runTests, type TestResults } from '../policy-tools/run-tests.ts';
import { toJson } from '../report/json.ts';
import { BLANK, pad, printable, type Row, type Style, table } from '../report/layout.ts';
import { problemJson, problemsText } from '../report/problems-text.ts';
import { type Context, openContext } from '../review/context.ts';
import { decodeDocument } from '../system/encoding.ts';
import { isFile, isInside, relativePath, temporaryFolder } from '../system/files.ts';
import { type Problem, UserError, unlessUserError } from '../system/user-error.ts';
import { plural } from '../system/words.ts';
import type { Shell } from './define.ts';

export async function policyCheck(
  shell: Shell,
  named: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  const { print, say, style } = shell.stdout;
  const { label, counts, warnings, notices } = await check(await policyLocation(shell, named)).catch((error) => {
    if (json && error instanceof UserError) print([toJson(checkJson({ errors: error.problems }))]);
    throw error;
  });
  if (json) {
    print([toJson({ ...checkJson({ warnings, notices }), policy: label, counts })]);
    return 0;
  }
  print(problemsText(warnings, style, 'WARNING'));
  const summary = [
    plural(counts.rules, 'rule'),
    plural(counts.gate_rules, 'gate rule'),
    plural(counts.reviewers, 'reviewer'),
    ...(counts.folders > 0 ? [plural(counts.folders, 'folder policy', 'folder policies')] : []),
    plural(warnings.length, 'warning'),
  ];
  say(...notices, { lead: '✓ ', text: `${label} is valid: ${summary.join(', ')}.`, paintLead: style.colors.green });
  return 0;
}

async function check(location: PolicyLocation) {
  const whole = await compileAll(location);
  const { policy, layers, notices, folderPolicies, inputs } = whole;
  const isWholeRepository = !location.target && !location.folderConfig;
  const signers = isWholeRepository && inputs.probe('read', join(location.root, SIGNERS_FILE));
  const badLines = signers ? signersProblems(decodeDocument(signers)) : [];
  if (badLines.length > 0) throw new UserError(...badLines);
  const warnings = [
    ...policyWarnings(policy),
    ...replacedRoles(layers),
    ...(layers.at(-1)?.kind === 'config' ? waitingCommands(policy) : []),
    ...folderWarnings(whole, folderPolicies),
  ];
  const parts = [policy, ...folderPolicies];
  const counts = {
    rules: parts.flatMap(({ rules }) => rules).length,
    gate_rules: policy.gate.length,
    reviewers: parts.flatMap(({ reviewers }) => reviewers).length,
    folders: folderPolicies.length,
  };
  return { label: location.folderConfig ?? layers.at(-1)?.label, counts, warnings, notices };
}

const checkJson = (found: { errors?: Problem[]; warnings?: Problem[]; notices?: string[] }) => ({
  schema_version: 1,
  valid: !found.errors,
  errors: found.errors?.map(problemJson) ?? [],
  warnings: found.warnings?.map(problemJson) ?? [],
  notices: found.notices ?? [],
});

const ORIGIN_COLUMN = 60;

export async function policyPrint(
  shell: Shell,
  named: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  const whole = await compileAll(await policyLocation(shell, named));
  const lines = [...printPolicy(whole), ...whole.folderPolicies.flatMap(printFolder)];
  const { print, style } = shell.stdout;
  if (json) print([toJson({ schema_version: 1, lines })]);
  else
    print(
      lines.map(({ text, origin }) =>
        origin
          ? `${pad(printable(text), ORIGIN_COLUMN)} ${style.colors.dim(printable(`# ${origin}`))}`
          : printable(text),
      ),
    );
  return 0;
}

export async function policyTest(
  shell: Shell,
  named: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  const results = await runTests(await policyLocation(shell, named));
  const failed = results.cases.filter(({ failures }) => failures.length > 0).length;
  const passed = results.cases.length - failed;
  const { print, say, style } = shell.stdout;
  if (json) print([toJson({ schema_version: 1, passed, failed, ...resultsJson(results) })]);
  else say(...resultRows(results, style), '', `${passed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}

const resultsJson = ({ cases, untested }: TestResults) => ({
  cases: cases.map(({ test, failures, explanation }) => ({
    name: test.name,
    origin: describeOrigin(test.origin),
    passed: failures.length === 0,
    failures,
    selected: explanation.selected,
  })),
  untested: untested.map(({ id, origin }) => ({ rule: id, origin: describeOrigin(origin) })),
});

function resultRows({ cases, untested }: TestResults, { colors }: Style): Row[] {
  const { dim, green, red, yellow } = colors;
  const rows = cases.flatMap(({ test, failures, explanation }): Row[] =>
    failures.length === 0
      ? [{ lead: '✓ ', text: test.name, paintLead: green }]
      : [
          { lead: '✗ ', text: `${test.name} (${describeOrigin(test.origin)})`, paintLead: red },
          ...failures.map((text) => ({ lead: '    ', text, paint: red })),
          ...trace(explanation).map((row) => ({ ...row, paint: dim })),
        ],
  );
  if (untested.length === 0) return rows;
  const places = table(untested.map(({ id, origin }) => [id, describeOrigin(origin)]));
  return [...rows, BLANK, { text: 'Rules that no case matched', paint: yellow }, ...places];
}

const trace = ({ reviewers }: Explanation): Row[] =>
  table(
    Object.entries(reviewers).map(([id, { selected, steps, reason }]) => [
      `${selected ? '✓' : '·'} ${id}`,
      steps
        .map(
          ({ rule, effect, evidence, origin }) =>
            `${rule} (${origin ?? 'the case'}): ${[effect, ...evidence].join('; ')}`,
        )
        .join('\n') || reason,
    ]),
    {},
    '    ',
  );

export async function policyReplay(
  shell: Shell,
  count: string | undefined,
  { last, against, json }: { last: number; against?: string; json?: boolean },
): Promise<number> {
  if (count !== undefined && !/^[1-9]\d*$/.test(count))
    throw new UserError({ message: `"${count}" is not a number of commits.`, hint: 'Try `review policy replay 100`.' });
  const context = await openContext(shell);
  const { git } = context.repository;
  const policy = await withAllFolders(context, git);
  const policies = [policy, ...(against === undefined ? [] : [await otherPolicy(shell, context, against)])];
  const commits = await readRecentCommits(git, Number(count ?? last));
  const replayed: Replayed[] = [];
  for await (const each of replay(git, commits, policies, { branch: await currentBranch(git) })) replayed.push(each);

  const report = replayReport(policy, replayed, against);
  const { print, say, style } = shell.stdout;
  if (json) print([toJson(report)]);
  else say(...replayRows(report, style));
  return 0;
}

async function otherPolicy(shell: Shell, { repository }: Context, against: string): Promise<Policy> {
  const isOnDisk = [against, join(against, PACK_FILE)].some((path) => isFile(resolve(shell.cwd, path)));
  const isCommit = !isOnDisk && !/^(review:|git\+|@[\w.-]+\/|\.{0,2}\/)|\.(ya?ml|json)$/.test(against);
  const location = isCommit
    ? {
        root: (await checkOutCommit(repository, against)).path,
        store: repository.store,
        env: shell.env,
        untrustedTree: repository.root,
      }
    : await policyLocation(shell, against);
  const loaded = await loadPolicy({ ...location, isPast: true });
  return withAllFolders(loaded, repository.git, isCommit ? against : undefined);
}

/** What the `policy` commands work on: the named policy, else the repository's config, else the pack in this folder. */
export async function policyLocation({ cwd, env }: Shell, named?: string): Promise<PolicyLocation> {
  // A pack may be written and tested outside any repository.
  const repository = await unlessUserError(() => openRepository(cwd, env));
  const root = repository?.root ?? cwd;
  const store = repository?.store ?? temporaryFolder().path;
  const isConfig = (path: string) => CONFIG_PLACES.some((place) => path === join(root, place));
  const isPack = () => existsSync(join(cwd, PACK_FILE)) && !findConfig(cwd, new Inputs(cwd, env)).file;
  const given = named ?? (isPack() ? PACK_FILE : undefined);
  const target = given !== undefined && existsSync(resolve(cwd, given)) ? resolve(cwd, given) : given;
  const folderConfig = target && (await folderConfigAt(target, { root, store, env }));
  if (folderConfig) return { root, store, env, folderConfig };
  return { root, store, env, target: target && isConfig(target) ? undefined : target };
}

/** The config that `target` is or holds, if the root policy lets its folder have one. */
async function folderConfigAt(target: string, location: PolicyLocation): Promise<string | undefined> {
  const path = [target, ...FOLDER_CONFIGS.map((name) => join(target, name))].find(
    (each) => FOLDER_CONFIGS.includes(basename(each)) && existsSync(each) && isInside(location.root, each),
  );
  if (!path) return undefined;
  const config = relativePath(location.root, path);
  const globs = (await unlessUserError(() => loadPolicy(location)))?.folders?.globs ?? [];
  return foldersAbove([config], globs).includes(posix.dirname(config)) ? config : undefined;
}
