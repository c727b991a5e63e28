import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './sandbox.ts';

/** The pages of the manual, from the project's root. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs'), { recursive: true, encoding: 'utf8' }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'));
