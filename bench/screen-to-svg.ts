import xterm from '@xterm/headless';

/** The size of the pseudo-terminal in test/support/terminal.py. */
const SIZE = { cols: 100, rows: 40 };
const CELL = { width: 8.4, height: 19 };
const MARGIN = 18;
const [BACKGROUND, FOREGROUND] = ['#16191f', '#e3e7ee'];
/** Black, red, green, yellow, blue, magenta, cyan, white and grey. */
const PALETTE = ['#16191f', '#ff7b72', '#6fdd8b', '#e8c15a', '#79b8ff', '#d2a8ff', '#67d4e0', '#e3e7ee', '#8b949e'];

const attributesOf = (cell) =>
  [
    cell.isFgPalette() && ` fill="${PALETTE[cell.getFgColor()] ?? FOREGROUND}"`,
    cell.isBold() && ' font-weight="bold"',
    cell.isDim() && ' opacity=".65"',
  ]
    .filter(Boolean)
    .join('');

/** Each word is placed by its column, so the columns line up in whatever font the reader has. */
function wordsOf(line) {
  const words = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const [text, attributes, last] = [cell.getChars().trim(), attributesOf(cell), words.at(-1)];
    if (!text) continue;
    if (last?.end === column && last.attributes === attributes)
      Object.assign(last, { text: last.text + text, end: column + 1 });
    else words.push({ text, attributes, start: column, end: column + 1 });
  }
  return words;
}

const across = (column) => Math.round((MARGIN + column * CELL.width) * 10) / 10;
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** Plays the output in a terminal emulator, which applies the redraws, and draws the screen that is left. */
export async function screenToSvg(output) {
  const terminal = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  await new Promise((done) => terminal.write(output, done));
  const buffer = terminal.buffer.active;
  const lines = Array.from({ length: buffer.baseY + buffer.cursorY + 1 }, (_, row) => wordsOf(buffer.getLine(row)));
  const [width, height] = [across(SIZE.cols) + MARGIN, lines.length * CELL.height + 2 * MARGIN];
  const texts = lines.flatMap((words, row) =>
    words.map(
      ({ text, attributes, start }) =>
        `<text x="${across(start)}" y="${MARGIN + (row + 0.75) * CELL.height}"${attributes}>${escaped(text)}</text>`,
    ),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>A push that review has blocked</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
<g font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14" fill="${FOREGROUND}">
${texts.join('\n')}
</g>
</svg>
`;
}
