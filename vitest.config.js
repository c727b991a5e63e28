import { readFileSync, statfsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// A worker keeps its modules from one file to the next, so a test must leave the globals as it found them.
const isolate = false;

/** The tests make and remove thousands of repositories. That is quicker in memory, if there is room and scripts may run there. */
function folderInMemory() {
  const mounts = process.platform === 'linux' ? readFileSync('/proc/mounts', 'utf8') : '';
  if (!/ \/dev\/shm tmpfs (?!\S*noexec)rw/.test(mounts)) return {};
  const { bavail, bsize } = statfsSync('/dev/shm');
  return bavail * bsize > 4e9 ? { TMPDIR: '/dev/shm' } : {};
}

/** These take far longer than the other files, or wait a lot. If they started last, the other workers would sit idle. */
const LONGEST = /\/(installation|ledger-model|claude-real|claude-failures)\.test\.ts$/;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // The default leaves a core idle, and the end-to-end tests spend much of their time waiting for other processes.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], isolate, testTimeout: 60_000 } },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          isolate,
          env: folderInMemory(),
          // A worker mostly waits for other processes, so optimising its code costs more than it saves.
          execArgv: ['--no-opt'],
          globalSetup: 'test/support/global-setup.ts',
          // Most of these start git and the built executable many times over.
          testTimeout: 120_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
