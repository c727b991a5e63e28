import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { PROJECT } from './sandbox.ts';

/** A block whose first line is a comment with a file's name, such as `# .reviewrc.yaml`, is that file. */
const FILE_NAME = /^(?:#|<!--) ([\w./-]*\.\w+)(?: -->)?\n/;

function sectionsOf(page) {
  const [, ...sections] = readFileSync(join(PROJECT, 'docs/guides', page), 'utf8').split(/^## /m);
  return sections.map((text) => {
    const blocks = [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, body]) => ({ language, body }));
    return {
      heading: text.split('\n')[0],
      files: blocks.filter(({ body }) => FILE_NAME.test(body)).map(({ body }) => [FILE_NAME.exec(body)[1], body]),
      script: blocks.flatMap(({ language, body }) => (language === 'sh' ? [body] : [])).join(''),
    };
  });
}

/**
 * Gives a function that does what one section of a guide says: it writes the section's files into a folder, and runs
 * its commands there. `fill` has the values of placeholders such as `<id>`. The test fails if it leaves a section out.
 */
export function guide(page) {
  const sections = sectionsOf(page);
  const left = new Set(
    sections.filter(({ files, script }) => files.length > 0 || script).map(({ heading }) => heading),
  );
  onTestFinished(({ task }) => {
    if (task.result.state !== 'fail') expect([...left], 'sections that were not followed').toEqual([]);
  });

  return async (heading, folder, { exitCode = 0, ...fill } = {}) => {
    const section = sections.find((each) => each.heading === heading);
    if (!section) throw new Error(`${page} has no section "${heading}"`);
    left.delete(heading);
    folder.write(Object.fromEntries(section.files));
    // `sh -e` passes over a failure before `&&`, so a line of such commands is checked as a whole.
    const script = section.script
      .replace(/<(\w+)>/g, (_, name) => fill[name])
      .replace(/^\S.* && [^#\n]*/gm, '{ $&; } || exit ');
    const result = await folder.run('sh', '-ec', script);
    expect(result.exitCode, `${heading}\n${result.all}`).toBe(exitCode);
    return result.all;
  };
}
