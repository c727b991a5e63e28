// The cases and their expected defects are model-written and model-labelled.
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';

const FOLDER = new URL('cases/', import.meta.url);

export function loadCases() {
  return readdirSync(FOLDER)
    .filter((file) => file.endsWith('.yaml'))
    .sort()
    .map((file) => ({
      name: file.replace(/\.yaml$/, ''),
      with: [],
      defects: [],
      ...parse(readFileSync(new URL(file, FOLDER), 'utf8')),
    }));
}

/** The reviewers forced on a case, so that the benchmark measures their judgement and not the selection rules. */
export const rolesOf = (testCase) => [...new Set([...testCase.with, ...testCase.defects.map(({ role }) => role)])];
