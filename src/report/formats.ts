import { version } from '../../package.json';
import type { Run } from '../core/run.ts';
import { runAnnotations } from './github.ts';
import { runCodeQuality } from './gitlab.ts';
import { runJson, toJson } from './json.ts';
import type { Style } from './layout.ts';
import { runMarkdown } from './markdown.ts';
import { runText } from './run-text.ts';
import { runSarif } from './sarif.ts';
import { selectionBox } from './selection-text.ts';

export const FORMATTERS = {
  text: (run: Run, style: Style) =>
    [...(run.skipped ? [] : selectionBox(run, style)), ...runText(run, style)].join('\n'),
  json: (run: Run) => toJson(runJson(run)),
  sarif: (run: Run) => toJson(runSarif(run, version)),
  markdown: runMarkdown,
  github: runAnnotations,
  gitlab: (run: Run) => toJson(runCodeQuality(run)),
};

export type Format = keyof typeof FORMATTERS;
