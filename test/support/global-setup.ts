import { execFileSync } from 'node:child_process';
import { installTools } from './tools.ts';

export function setup() {
  // Set it to run tests against the executable as it is, as when another run is using it.
  if (!process.env.REVIEW_TEST_NO_BUILD) execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  installTools();
}
