// Applies the settings that come from outside the policy: the user's own files, and the config of CAT, a planning
// plugin for Claude Code. Neither can lift a lock.

import { isAbsolute, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { UserError } from '../system/user-error.ts';
import type { Inputs } from './inputs.ts';
import type { Layer } from './layers.ts';
import { describeOrigin, type Policy } from './policy.ts';
import { policyFile, verify } from './schema.ts';
import { keys } from './schema-parts.ts';
import { isObject, parseChecked, validate } from './validate.ts';
import { parseYaml } from './yaml.ts';

const LOCAL_PLACES = ['.reviewrc.local.yaml', '.reviewrc.local.yml'];
const HOME_PLACES = ['review/config.yaml', 'review/config.yml'];
const PERSONAL_KEYS = ['claude', 'output', 'trust', 'confirm'] as const;

const shape = Object.fromEntries(
  (['$schema', 'version', ...PERSONAL_KEYS] as const).map((key) => [key, policyFile.shape[key]]),
);
const personalFile = keys(shape);

interface PersonalFile {
  path: string;
  label: string;
}

export interface Personalised {
  policy: Policy;
  /** Where each personal value was set, by its key in lower case, such as `claude.model`. */
  origins: Record<string, string>;
  notices: string[];
}

/** Lays the user's own settings over the repository's. A setting that a lock forbids has no effect, and gets a notice. */
export function personalise(shared: Policy, layers: Layer[], root: string, inputs: Inputs): Personalised {
  const local = findIn(root, LOCAL_PLACES, '', inputs);
  // A tracked file is not read, or one commit could choose how everybody's pushes are judged.
  const isTracked = local && inputs.probe('isTracked', local.path);
  const files = [findInHome(inputs), isTracked ? undefined : local].filter((file) => file !== undefined);
  const notices = isTracked
    ? [`${local.label} is not read, because git tracks it. Run \`git rm --cached ${local.label}\`, and ignore it.`]
    : [];

  const policy = { ...shared, claude: { ...shared.claude } };
  const origins: Record<string, string> = {};
  for (const { group, key, value, origin } of files.flatMap((file) => readSettings(file, inputs))) {
    const name = group === key ? key : `${group}.${key}`;
    const pack = lockOn(group, value, shared, layers);
    const holder = group === 'claude' ? policy.claude : policy;
    if (!pack) {
      Reflect.set(holder, key, value);
      origins[name.toLowerCase()] = origin;
    } else if (!isDeepStrictEqual(Reflect.get(holder, key), value)) {
      notices.push(`"${name}" in ${origin} has no effect: ${pack} holds a lock.`);
    }
  }
  return { policy, origins, notices };
}

function findIn(folder: string, places: string[], prefix: string, inputs: Inputs): PersonalFile | undefined {
  const place = places.find((each) => inputs.probe('read', join(folder, each)));
  return place ? { path: join(folder, place), label: prefix + place } : undefined;
}

function findInHome(inputs: Inputs): PersonalFile | undefined {
  const [xdg, home, profile] = ['XDG_CONFIG_HOME', 'HOME', 'USERPROFILE']
    .map((name) => inputs.probe('variable', name))
    .map((folder) => (folder && isAbsolute(folder) ? folder : undefined));
  const user = home ?? profile;
  const inXdg = xdg
    ? findIn(xdg, HOME_PLACES, xdg === join(user ?? '', '.config') ? '~/.config/' : `${xdg}/`, inputs)
    : undefined;
  return inXdg ?? (user ? findIn(join(user, '.config'), HOME_PLACES, '~/.config/', inputs) : undefined);
}

function readSettings({ path, label }: PersonalFile, inputs: Inputs) {
  const document = parseYaml(inputs.probe('read', path) ?? Buffer.alloc(0), label);
  const written = isObject(document.value) ? Object.keys(document.value) : [];
  const misplaced = written
    .filter((key) => Object.hasOwn(policyFile.shape, key) && !Object.hasOwn(shape, key))
    .map((key) => ({
      at: document.at([key], 'key'),
      message: `"${key}" is not a personal setting.`,
      hint: `It belongs in the repository's .reviewrc.yaml. This file may set ${PERSONAL_KEYS.join(', ')}.`,
    }));
  if (misplaced.length > 0) throw new UserError(...misplaced);
  const { data, problems, at } = validate(document, personalFile);
  if (!data || problems.length > 0) throw new UserError(...problems);

  return PERSONAL_KEYS.flatMap((group) => {
    const values: [string, unknown][] =
      group === 'claude' ? Object.entries(Object(data.claude)) : [[group, data[group]]];
    return values
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({
        group,
        key,
        value,
        origin: describeOrigin(at(group === key ? [key] : [group, key], 'key')),
      }));
  });
}

/** Under these values a locked rule would decide nothing, so any locked rule forbids them. */
const WEAKEST: Record<string, string> = { verify: 'none', trust: 'high' };

/** Finds the pack whose lock forbids this value of a setting, if there is one. */
function lockOn(key: string, value: unknown, { rules, gate }: Policy, layers: Layer[]): string | undefined {
  const byName = layers.find(({ data }) => data.locked?.some((each) => each === key))?.pack;
  const byRule =
    key in WEAKEST && value === WEAKEST[key] ? [...rules, ...gate].find(({ lock }) => lock)?.lock?.pack : undefined;
  return byName ?? byRule;
}

/** CAT's versions keep their config in different places. The first that exists is read. */
export const CAT_CONFIGS = ['.claude/cat/cat-config.json', '.cat/cat-config.json', '.cat/config.json'];

const catConfig = z.object({ verify: verify.optional(), trust: policyFile.shape.trust });

/** Takes `verify` and `trust` from CAT's config, where ours does not set them and no lock forbids the value. */
export function catSettings(
  policy: Policy,
  layers: Layer[],
  read: (file: string) => Buffer | undefined,
  notices: string[],
): { file: string; settings: z.output<typeof catConfig> } | undefined {
  const own = layers.at(-1)?.data;
  const file = CAT_CONFIGS.find((each) => read(each));
  const content = file && read(file);
  if (!content || (own?.verify && own.trust)) return undefined;
  const settings = parseChecked(content, file, catConfig).data;
  for (const key of ['verify', 'trust'] as const) {
    const pack = lockOn(key, settings[key], policy, layers);
    if (pack && settings[key] && !own?.[key]) notices.push(`"${key}" in ${file} has no effect: ${pack} holds a lock.`);
    if (pack || own?.[key]) delete settings[key];
  }
  return { file, settings };
}
