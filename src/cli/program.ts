import { Command, Help, Option } from 'commander';
import { version } from '../../package.json';
import { add, type Invocation, lazily } from './define.ts';
import { amount, FOR_CI, names, positiveInteger, RARE, withFormats, withInputs } from './options.ts';

/** Defines every command, with its options and its help. */
export function buildProgram(invocation: Invocation): Command {
  const { stdout, stderr } = invocation.shell;
  const program = new Command('review')
    .version(version)
    .setOptionValue('invocation', invocation)
    .configureOutput({
      writeOut: (text) => stdout.stream.write(text),
      writeErr: (text) => stderr.stream.write(text),
    })
    .configureHelp({
      formatHelp: (each, help) => (each.parent ? Help.prototype.formatHelp.call(help, each, help) : overview(each)),
    })
    .exitOverride()
    .showHelpAfterError('Add --help for the options and examples.');
  addHookCommands(program);
  addSetUpCommands(program.commandsGroup('Set up'));
  addReviewCommands(program.commandsGroup('Review work'));
  addUnblockCommands(program.commandsGroup('Get unblocked'));
  addHistoryCommands(program.commandsGroup('Look back'));
  addPolicyCommands(program.commandsGroup('Tune the rules'));
  return program;
}

/** Lists the commands that have a group. A group's name stands beside its first command, so that all fit one screen. */
function overview(program: Command): string {
  const listed = program.commands.filter((command) => command.helpGroup());
  const rows = listed.map((command, index) => {
    const group = command.helpGroup() === listed[index - 1]?.helpGroup() ? '' : command.helpGroup();
    return `${group.padEnd(16)}${command.name().padEnd(11)}${command.summary()}`;
  });
  return `review has Claude read your commits, and blocks a push that it rejects.
Usage: review <command> [options], review <command> --help, review --version

${rows.join('\n')}
`;
}

function addHookCommands(program: Command): void {
  const hook = add(program, 'hook', 'What the git hooks and the Claude Code plugin call', 'review hook pre-push "$@"');
  add(
    hook,
    'pre-push <remote> [url]',
    "Review the refs on git's stdin. Writes to stderr only",
    'review hook pre-push "$@"',
  ).action(lazily(async () => (await import('./hook/pre-push.ts')).prePush));
  add(hook, 'post-commit', 'Start a review in the background, and return at once', 'review hook post-commit')
    .option('--wait', 'wait for the review, and print it only if it blocks')
    .addOption(new Option('--worker <commit>').hideHelp())
    .action(lazily(async () => (await import('./hook/post-commit.ts')).postCommit));
  // The launcher starts this one, from a bundle of its own. It is here for the help.
  add(hook, 'claude-code', "Answer the Claude Code plugin's event on stdin", 'review hook claude-code');
}

function addSetUpCommands(program: Command): void {
  add(
    program,
    'init',
    'Switch the review on in this repository',
    'review init',
    'review init --policy balanced',
    'review init --agent',
  )
    .description('It installs the pre-push hook, and writes .reviewrc.yaml if there is no policy.')
    .option('--policy <name>', 'start from this built-in policy: default, balanced, lean, strict or panel')
    .option('--agent', 'also enable the Claude Code plugin, and tell other agents about the gate in AGENTS.md')
    .optionsGroup(RARE)
    .option('--background', 'also start a review after each commit (this spends money)')
    .addOption(
      new Option('--prepare', 'for a package.json script: only install the hook, and only in a git clone').conflicts([
        'policy',
        'agent',
      ]),
    )
    .action(lazily(async () => (await import('./init.ts')).init));
  add(program, 'doctor', 'Check the hook, policy, git, claude and plugin', 'review doctor')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./doctor.ts')).doctor));
  add(program, 'uninstall', 'Switch the review off, and restore earlier hooks', 'review uninstall').action(
    lazily(async () => (await import('./uninstall.ts')).uninstall),
  );
}

function addReviewCommands(program: Command): void {
  const run = add(
    program,
    'run',
    'Review what git push would send, without pushing',
    'review run',
    'review run --staged',
    'review run --diff main..HEAD --with legal',
    'review run --policy-from origin/main --format sarif --output review.sarif',
  ).description('It exits with 0 if the work passes, 1 if it is blocked, and 2 after an error.');
  withInputs(withFormats(run))
    .optionsGroup(FOR_CI)
    .option('--override <reason>', 'pass although the gate blocks, and record why; CI ignores REVIEW_OVERRIDE')
    .option('--allow-missing <reason>', 'pass if only an outage of the model is in the way, and record why')
    .option('--publish', 'sign a receipt of the pass or the rejection, and push it')
    .action(lazily(async () => (await import('./run.ts')).run));
  add(program, 'status', 'Show whether a push would go, and what to do next', 'review status')
    .description('It looks at the current branch, and calls no model.')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./status.ts')).status));
  const explain = add(
    program,
    'explain [reviewer]',
    'Show which reviewers are picked, and why',
    'review explain',
    'review explain ux',
    'review explain --research --task "add a public billing API"',
  )
    .description('It takes the same change as review run would, and calls no model.')
    .option('--all', 'also show the rules that did not match')
    .option('--research', 'pick from --plan or --task alone, before any code exists')
    .option('--json', 'print JSON');
  withInputs(explain).action(lazily(async () => (await import('./explain.ts')).explainCommand));
  add(
    program,
    'advise',
    "Get the reviewers' concerns before you write code",
    'review advise --plan PLAN.md',
    'review advise --task "add a public billing API" --with legal',
  )
    .option('--plan <file>', 'a file that describes the planned work')
    .option('--task <text>', 'the planned work, in words')
    .option('--with <ids>', 'add these reviewers, separated by commas', names)
    .option('--json', 'print JSON')
    .optionsGroup(RARE)
    .option('--fresh', 'ignore cached answers')
    .action(lazily(async () => (await import('./advise.ts')).adviseCommand));
}

function addUnblockCommands(program: Command): void {
  add(program, 'findings', 'List the open findings of this branch', 'review findings', 'review findings --all --json')
    .option('--all', 'also list closed findings, and those of other branches')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./findings.ts')).findings));
  add(program, 'fix [runs-or-ids...]', 'Have claude fix the findings that block', 'review fix', 'review fix --apply')
    .description('It works in a scratch copy and prints the diff. Only --apply changes your branch.')
    .option('--apply', 'fast-forward the branch to the fix')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./fix.ts')).fix));
  add(
    program,
    'reply <ids-and-text...>',
    'Tell a reviewer why its finding is wrong',
    'review reply 1a2b3c4d "the caller has checked this, see router.ts"',
  )
    .description('The reviewer withdraws the finding, or says why it keeps it.')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./reply.ts')).reply));
  add(
    program,
    'waive <ids...>',
    'Accept a finding, so that it no longer blocks',
    'review waive 1a2b3c4d --reason "a test fixture"',
    'review waive 1a2b --reason "fixed next sprint" --until 2030-01-31',
  )
    .description('It writes a file in .reviewrc.waivers/, which a push counts once you commit it.')
    .requiredOption('--reason <text>', 'why the finding should not block')
    .option('--until <date>', 'the last day on which the waiver holds, as YYYY-MM-DD')
    .action(lazily(async () => (await import('./waive.ts')).waive));
  add(program, 'allow <id>', 'Let a reviewer that is a program run in this clone', 'review allow lint')
    .description('The permission ends when the command or its script changes.')
    .action(lazily(async () => (await import('./allow.ts')).allow));
}

function addHistoryCommands(program: Command): void {
  const show = add(
    program,
    'show [runs-or-ids...]',
    'Print an earlier report, or a finding, in full',
    'review show',
    'review show 1a2b3c4d',
    'review show --format markdown',
  ).description('Without an argument, it prints the latest run of this branch.');
  withFormats(show).action(lazily(async () => (await import('./show.ts')).show));
  add(program, 'log', 'List earlier runs, with their cost', 'review log', 'review log --since 7d')
    .option('-n, --limit <count>', 'how many runs to list; 20 by default, and all with --since', positiveInteger)
    .option('--since <time>', 'list and total the runs since 12h, 7d, 2w or YYYY-MM-DD')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./log.ts')).log));
  add(program, 'stats', "Show each reviewer's cost, and how often it blocked", 'review stats --since 4w')
    .description('It also counts the blocks that were fixed, waived, withdrawn or overridden.')
    .option('--since <time>', 'count only the runs since 12h, 7d, 2w or YYYY-MM-DD')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./stats.ts')).stats));
  add(
    program,
    'audit [range]',
    'Show which merged commits were reviewed',
    'review audit',
    'review audit origin/main --since 30d --format csv',
    'review audit v1.0..origin/main --reviewer security',
  )
    .description('It checks a branch, or the range A..B, against signed receipts, and calls no model.')
    .option('--reviewer <id>', 'count a commit as reviewed only if this reviewer read it')
    .option('--since <time>', 'only commits that landed since 12h, 7d, 2w or YYYY-MM-DD')
    .option('--until <time>', 'only commits that landed up to then; a date includes its day')
    .addOption(new Option('--format <format>', 'how to print the audit').choices(['text', 'json', 'csv']))
    .addOption(new Option('--json', 'print JSON').conflicts('format'))
    .optionsGroup(RARE)
    .option('--policy-from <rev>', "judge every commit by this commit's signers, and not by its parent's")
    .action(lazily(async () => (await import('./audit.ts')).auditCommand));
  add(
    program,
    'backtest',
    'Measure how many past bugs the review would catch',
    'review backtest --dry-run',
    'review backtest 20 --budget 15',
  )
    .description('It reviews past commits that later needed a fix, and as many that did not.')
    .argument('[count]', 'how many commits of each kind', positiveInteger, 10)
    .option('--dry-run', 'list the cases and the estimated cost, and call no model')
    .option('--budget <dollars>', 'the most to spend on the whole backtest, in place of claude.budgetUsd', amount)
    .option('--yes', 'spend without asking')
    .option('--json', 'print JSON')
    .optionsGroup(RARE)
    .option('-n, --last <count>', 'how many commits to search for fixes', positiveInteger, 2000)
    .option('--model <name>', "use this model in place of the policy's")
    .action(lazily(async () => (await import('./backtest.ts')).backtest));
}

function addPolicyCommands(program: Command): void {
  const policy = add(
    program,
    'policy',
    'Check, print, test or replay the policy',
    'review policy check',
    'review policy test',
  );
  add(
    policy,
    'check [policy]',
    'Report every error, and rules that can never decide anything',
    'review policy check',
    'review policy check ./packs/acme',
  )
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./policy.ts')).policyCheck));
  add(
    policy,
    'print [policy]',
    'Print the merged policy, with the origin of each line',
    'review policy print',
    'review policy print review:strict',
  )
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./policy.ts')).policyPrint));
  add(policy, 'test [policy]', "Run the policy's test cases", 'review policy test', 'review policy test review:default')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./policy.ts')).policyTest));
  add(
    policy,
    'replay [count]',
    'Show who the policy would have picked for past commits',
    'review policy replay -n 500',
    'review policy replay --against HEAD',
    'review policy replay --against review:lean',
  )
    .option('-n, --last <count>', 'how many commits', positiveInteger, 100)
    .option('--against <rev or file>', 'compare with the policy of a commit, a file or a pack')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./policy.ts')).policyReplay));
  addPackCommands(program);
}

function addPackCommands(program: Command): void {
  const pack = add(program, 'pack', 'Add, update or list shared policies (packs)', 'review pack list');
  add(
    pack,
    'add <pack>',
    'Add a pack to the policy, and pin its version',
    'review pack add git+https://example.com/acme/policy.git#v1',
    'review pack add git+https://example.com/acme/policies.git#v1:web',
    'review pack add @acme/review-policy',
  ).action(lazily(async () => (await import('./pack.ts')).packAdd));
  add(
    pack,
    'update [pack]',
    'Pin packs as they are now, and show what changed',
    'review pack update',
    'review pack update acme',
    'review pack update --check',
  )
    .option('--check', 'change nothing; exit 1 if a pin is behind or a newer version is tagged')
    .action(lazily(async () => (await import('./pack.ts')).packUpdate));
  add(pack, 'list', 'List the packs in use', 'review pack list')
    .option('--json', 'print JSON')
    .action(lazily(async () => (await import('./pack.ts')).packList));
}
