import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { jsonSchema } from '../../../src/policy/schema.ts';
import { PROJECT } from '../../support/index.ts';

const policies = join(PROJECT, 'policies');
const builtIn = readdirSync(policies, { recursive: true }).filter((name) => name.endsWith('.yaml'));
const read = (name) => parse(readFileSync(join(policies, name), 'utf8'));

describe('the JSON Schema', () => {
  const isValid = new Ajv().compile(jsonSchema());

  test.for(builtIn)('accepts %s', (name) => {
    isValid(read(name));
    expect(isValid.errors).toBeNull();
  });

  test.for([
    'trsut: low',
    'trust: lwo',
    'verify: {main: al}',
    'claude: {timeout: 5}',
    'rules: [{id: a, inclde: [legal]}]',
    'rules: [{include: [legal]}]',
    'rules: [{id: a, when: {anyfile: [a]}}]',
    'rules: [{id: a, when: {lines: {match: a, sied: added}}}]',
    'gate: [{id: a, when: {minFindings: {hihg: 1}}, outcome: block}]',
    'reviewers: {a: {promt: a.md}}',
    'locked: [rules]',
    'tests: [{name: a, given: {file: [a]}, expect: {flags: []}}]',
  ])('refuses %s', (typo) => {
    expect(isValid(parse(typo))).toBe(false);
  });
});
