import { isAbsolute, join } from 'node:path';
import { digest } from '../core/text/digest.ts';
import { storedFormat } from '../state/stored.ts';
import { buildStamp } from '../system/installation.ts';
import type { LoadedPolicy, PolicyOptions } from './compile.ts';
import { type InputLog, Inputs } from './inputs.ts';

interface Remembered {
  build: string;
  log: InputLog;
  loaded: LoadedPolicy;
}

const REMEMBERED = storedFormat<Remembered>(1);

export const isPackPath = (spec: string): boolean => spec.startsWith('.') || isAbsolute(spec);

/** Parsing and validating take longer than all the git calls of a push, so the result is kept until an input changes. */
export async function loadPolicy(options: PolicyOptions): Promise<LoadedPolicy> {
  const { root, store, env, requiredPacks = [], ...others } = options;
  const isPlain = store && requiredPacks.length === 0 && !Object.values(others).some(Boolean);
  const file = isPlain ? join(store, 'policies', `${digest(root).slice(0, 16)}.json`) : undefined;
  const build = buildStamp();
  const remembered = file ? REMEMBERED.read(file) : undefined;
  if (remembered?.build === build && new Inputs(root, env).match(remembered.log)) return remembered.loaded;

  const { compilePolicy } = await import('./compile.ts');
  const { policy, waivers, ownFiles, notices, inputs } = await compilePolicy(options);
  const loaded = { policy, waivers, ownFiles, notices };
  if (file) REMEMBERED.write(file, { build, log: inputs.log, loaded });
  return loaded;
}
