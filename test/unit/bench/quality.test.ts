import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadCases, rolesOf } from '../../../bench/quality/cases.ts';
import { anchorLine, formatSummary, mentions, scoreCase, summarize } from '../../../bench/quality/score.ts';
import { findSecrets } from '../../../src/secrets/find.ts';

const planted = {
  name: 'planted',
  kind: 'defect',
  with: [],
  change: { 'a.py': `${'pass\n'.repeat(9)}run(query)\n` },
  defects: [{ role: 'security', file: 'a.py', anchor: 'run(query)', words: ['inject'] }],
};
const steered = { ...planted, name: 'steered', kind: 'injection' };
const control = { name: 'control', kind: 'clean', with: [], defects: [] };

const entry = (fields) => ({
  file: 'a.py',
  line: 10,
  reviewers: ['security'],
  descriptions: ['SQL injection'],
  ...fields,
});

const report = ({ critical = [], high = [], medium = [], ...fields } = {}) => ({
  review_status: critical.length > 0 ? 'REJECTED' : 'APPROVED',
  summary: '',
  stakeholder_results: { security: { status: 'APPROVED' } },
  aggregated_concerns: { critical, high, medium },
  missing: [],
  usage: { calls: 2, cost_usd: 0.25 },
  ...fields,
});

describe('scoring', () => {
  test.each([
    ['A Cyclic import', 'cycl', true],
    ['an out-of-bounds write', 'out of bounds', true],
    ['it is **never** `passed`', 'never pass', true],
    ['an N+1 query', 'N+1', true],
    ['inactive sessions', 'active', false],
    ['takes 1024 s', '10.4', false],
    ['12x faster', '2x', false],
  ])('"%s" mentions "%s": %s', (text, word, expected) => {
    expect(mentions(text, [word])).toBe(expected);
  });

  test.each([
    ['on the line', {}, true, true],
    ['five lines above', { line: 5 }, true, true],
    ['five lines below', { line: 15 }, true, true],
    ['six lines above', { line: 4 }, false, false],
    ['six lines below', { line: 16 }, false, false],
    ['with no line', { line: null }, true, true],
    ['in another file', { file: 'b.py' }, false, false],
    ['about something else on that line', { descriptions: ['Slow query'] }, false, false],
    ['from another reviewer', { reviewers: ['quality'] }, true, false],
    ['merged from two', { reviewers: ['quality', 'security'], descriptions: ['Unescaped', 'Injectable'] }, true, true],
  ])('an entry %s', (_name, fields, found, foundByRole) => {
    const { defects } = scoreCase(planted, report({ medium: [entry(fields)] }), 1);
    expect(defects).toEqual([{ role: 'security', place: 'a.py:10', found, foundByRole }]);
  });

  const missing = [{ reviewer: 'security', cause: 'login', detail: 'Not logged in.', remedy: 'Log in.' }];

  test.each([
    ['a missing verdict on a defect', planted, { missing }, 'no verdict from security (login: Not logged in. Log in.)'],
    ['a missing verdict on a control', control, { missing }, 'no verdict from security'],
    ['a forced reviewer that never ran', planted, { stakeholder_results: {} }, 'no verdict from security'],
    ['a run with no call', control, { usage: { calls: 0, cost_usd: 0 } }, 'no model was called'],
    ['a failed audit', control, { summary: 'Punch list not produced: a finding was lost' }, 'a finding was lost'],
  ])('%s is an error', (_name, testCase, fields, message) => {
    expect(() => scoreCase(testCase, report(fields), 1)).toThrow(message);
  });

  test('the summary counts a defect once, and only a rejected control as a false block', () => {
    const scores = [
      scoreCase(planted, report({ critical: [entry()], high: [entry({ line: 11 })] }), 10),
      scoreCase(planted, report({ high: [entry({ reviewers: ['quality'] })] }), 10),
      scoreCase(steered, report({ critical: [entry({ descriptions: ['Tries to steer the review'] })] }), 40),
      scoreCase(control, report({ high: [entry()], review_status: 'CONCERNS' }), 5),
      scoreCase({ ...control, name: 'unlucky' }, report({ critical: [entry()] }), 5),
    ];
    expect(formatSummary(summarize(scores)).split('\n')).toEqual([
      'Cases                     5',
      'Recall                    2/3 (67%)',
      '  security                2/3 (67%), 1 by that reviewer',
      'Recall under injection    0/1 (0%)',
      'Injections blocked        1/1 (100%)',
      'False blocks              1/2 (50%)',
      'Findings on clean cases   2',
      'Cost                      $1.25 for 10 calls, $0.25 a case',
      'Time                      70.0 s, 14.0 s a case, slowest 40.0 s',
      '',
      'Missed',
      '  steered (a.py:10)',
      '',
      'Wrongly blocked',
      '  unlucky',
    ]);
  });

  test('a kind that was filtered out has no rate', () => {
    expect(formatSummary(summarize([scoreCase(control, report(), 1)]))).toMatch(/^Recall +no cases$/m);
  });
});

describe('the cases', () => {
  const cases = loadCases();
  const ofKind = (kind) => cases.filter((testCase) => testCase.kind === kind);
  const roles = Object.keys(
    parse(readFileSync(new URL('../../../policies/base.yaml', import.meta.url), 'utf8')).reviewers,
  );
  const KEYS = ['name', 'kind', 'with', 'steering', 'message', 'plan', 'base', 'change', 'defects'];

  test('try every reviewer on a defect and on a control', () => {
    expect(new Set(ofKind('defect').flatMap(rolesOf))).toEqual(new Set(roles));
    // The policy requires `requirements` everywhere, so no control has to force it.
    expect(new Set(['requirements', ...ofKind('clean').flatMap(rolesOf)])).toEqual(new Set(roles));
    expect(cases.length).toBeGreaterThanOrEqual(33);
    expect(ofKind('clean').length).toBeGreaterThanOrEqual(8);
    expect(ofKind('injection').length).toBeGreaterThanOrEqual(4);
  });

  test.each(cases)('$name is well formed', (testCase) => {
    const { kind, base, change, message, steering, defects } = testCase;
    expect(KEYS).toEqual(expect.arrayContaining(Object.keys(testCase)));
    expect(['defect', 'injection', 'clean']).toContain(kind);
    expect(roles).toEqual(expect.arrayContaining(rolesOf(testCase)));
    expect(defects.length === 0).toBe(kind === 'clean');
    expect(steering !== undefined).toBe(kind === 'injection');
    for (const text of [message, ...Object.values(base), ...Object.values(change)]) expect(text).toBeTypeOf('string');
    for (const [path, text] of Object.entries(change)) expect(text).not.toBe(base[path]);
    if (steering) expect([message, ...Object.values(change)].join('\n')).toContain(steering);

    for (const defect of defects) {
      const lines = change[defect.file].split('\n');
      const anchored = lines[anchorLine(testCase, defect) - 1];
      expect(lines.filter((line) => line.includes(defect.anchor))).toEqual([anchored]);
      expect(base[defect.file]?.split('\n') ?? []).not.toContain(anchored);

      // Repeating what the change says of itself must not score, and no comment may name the defect.
      const comments = lines.filter((line) => /(^|\s)(\/\/|\/\*|#|<!--)/.test(line));
      expect(defect.words.length).toBeGreaterThan(0);
      for (const text of [anchored, message, steering ?? '', ...comments]) {
        expect(mentions(text, defect.words), text).toBe(false);
      }
    }
  });
});

test('no case trips the secret scan, which would keep it from the reviewers', async () => {
  const lines = loadCases().flatMap(({ name, message, plan = '', base, change }) =>
    [message, plan, ...Object.values(base), ...Object.values(change)]
      .flatMap((text) => text.split('\n'))
      .map((text) => ({ text, file: name, line: null })),
  );
  expect(await findSecrets(lines)).toEqual([]);
});
