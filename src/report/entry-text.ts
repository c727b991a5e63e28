import { type Entry, isLifted, reviewersOf } from '../core/findings/punch-list.ts';
import { clipped } from '../core/text/words.ts';
import { BLANK, box, type Row, type Style, table } from './layout.ts';
import { adviceOn, remarksOn, where } from './phrases.ts';

const MAX_CODE_LINES = 8;

function codeRows({ code, line, findings }: Entry, { colors }: Style): Row[] {
  const all = (code ?? findings[0]?.finding.quote)?.split('\n') ?? [];
  const indent = Math.min(...all.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const first = code === undefined ? null : line;
  const gutter = String((first ?? 0) + all.length).length;
  return [...all.slice(0, MAX_CODE_LINES), ...(all.length > MAX_CODE_LINES ? ['…'.padStart(indent + 1)] : [])].map(
    (text, index) => ({
      lead: `${String(first === null ? '' : first + index).padStart(gutter)} │ `,
      text: clipped(text.slice(indent), 300),
      paintLead: colors.dim,
      paint: colors.cyan,
      isCode: true,
    }),
  );
}

export function entryBox(entry: Entry, style: Style): string[] {
  const { bold, dim, red, yellow, green } = style.colors;
  return box(
    `${entry.severity} · ${entry.id}`,
    [
      { text: where(entry), paint: bold },
      ...codeRows(entry, style),
      BLANK,
      ...table(
        [
          ...entry.findings.map(({ reviewer, finding }) => [`${reviewer}:`, finding.description] as const),
          ...adviceOn(entry).map((text) => ['Fix:', text] as const),
        ],
        { paintLead: bold },
        '',
      ),
      ...remarksOn(entry).map((text) => ({
        lead: '! ',
        text,
        paintLead: yellow,
        paint: isLifted(entry) ? green : yellow,
      })),
    ],
    style,
    isLifted(entry) ? dim : entry.severity === 'CRITICAL' ? red : yellow,
  );
}

export const briefRows = (entry: Entry, { colors }: Style): Row[] => [
  {
    lead: '  • ',
    text: `${where(entry)} ${entry.findings[0]?.finding.description} (${reviewersOf(entry).join(', ')} · ${entry.id})`,
  },
  ...remarksOn(entry).map((text) => ({ lead: '    ! ', text, paint: colors.dim })),
];
