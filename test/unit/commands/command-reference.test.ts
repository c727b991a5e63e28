import { expect, test } from 'vitest';
import { buildProgram } from '../../../src/commands/program.ts';

const INTRODUCTION = `# Commands

This page is generated from the CLI by \`npx vitest run test/unit/commands/command-reference.test.ts --update\`.

| Exit status | Meaning |
| --- | --- |
| 0 | The push may go, or the command did its job |
| 1 | Blocked by a rejection or a missing verdict; for \`doctor\` and \`policy test\`, a check failed |
| 2 | A usage, policy or git error. The hook blocks on this too |

| Variable | Effect |
| --- | --- |
| \`REVIEW_OFFLINE=1\` | The same as \`--offline\`, also in the hook |
| \`REVIEW_OVERRIDE="reason"\` | Lets one blocked push go, [on the record](rejections.md) |
| \`REVIEW_CLAUDE\` | The \`claude\` executable, in place of the one on PATH |
| \`REVIEW_ASK_SECONDS\` | How long the hook waits for an answer; 60 by default |
| \`REVIEW_REMOTE_SECONDS\` | How long the hook waits for the remote to list its refs; 10 by default, and 0 does not ask |
| \`REVIEW_DEBUG=1\` | Adds a stack trace to an error |
| \`NO_COLOR\`, \`FORCE_COLOR\`, \`COLUMNS\` | Colour, and the width where there is no terminal |
`;

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const fullName = (command) => (command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name());

function helpOf(command) {
  let text = '';
  const writeOut = (piece) => {
    text += piece;
  };
  command.configureOutput({ writeOut, getOutHelpWidth: () => 100, getOutHasColors: () => false }).outputHelp();
  return text;
}

const commands = withDescendants(buildProgram(() => {}));

test.each(commands.map((command) => [fullName(command), command]))('%s --help has an example', (name, command) => {
  expect(helpOf(command)).toContain(`Examples:\n  ${name}`);
});

test('docs/commands.md is what the CLI says', async () => {
  const sections = commands.map((command) => `## ${fullName(command)}\n\n\`\`\`text\n${helpOf(command)}\`\`\`\n`);
  await expect([INTRODUCTION, ...sections].join('\n')).toMatchFileSnapshot('../../../docs/commands.md');
});
