import { describe, expect, test } from 'vitest';
import { covers, waiverSubject } from '../../../src/findings/waivers.ts';
import { finding } from '../../support/index.ts';
import { BAD } from '../../support/rejection.ts';

describe('a waiver of one line', () => {
  const placed = (code, more = {}) => ({
    reviewer: 'quality',
    finding: finding('HIGH', more),
    place: { file: more.file ?? 'src/app.js', line: 1, code },
  });
  test.each([
    ['other words and indentation', BAD, placed(`    ${BAD}`, { description: 'Reworded.' }), true],
    ['a line more of the quote', BAD, placed(`if (a)\n  ${BAD}`), true],
    ['another form of an accent', "say('caf\u00e9');", placed("say('cafe\u0301');"), true],
    ['a lesser finding', BAD, placed(BAD, { severity: 'MEDIUM' }), true],
    ['a graver finding', BAD, placed(BAD, { severity: 'CRITICAL' }), false],
    ['another file', BAD, placed(BAD, { file: 'b.js' }), false],
    ['edited code', BAD, placed('eval(request.query);'), false],
    ['a whole function around it', BAD, placed(`${'step();\n'.repeat(8)}${BAD}`), false],
    ['a longer line around a short one', 'run();', placed('rerun();'), false],
    ['another finding at a closing brace', '}', placed('}', { description: 'Another.' }), false],
    ['the same words where there is no code', undefined, placed(undefined), true],
  ])('against %s', (_, code, other, expected) => {
    expect(covers(waiverSubject(placed(code)), other)).toBe(expected);
  });
});
