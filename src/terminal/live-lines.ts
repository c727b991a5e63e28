export const FRAME_MS = 100;

/** Redraws some lines until the returned function wipes them. Work that is over at once never loads the library. */
export function liveLines(stream: NodeJS.WriteStream, lines: () => string[]): () => void {
  let update: ReturnType<typeof import('log-update').createLogUpdate> | undefined;
  let isOver = false;
  async function draw(): Promise<void> {
    const { createLogUpdate } = await import('log-update');
    if (isOver) return;
    update ??= createLogUpdate(stream, { showCursor: true });
    update(lines().join('\n'));
    timer = setTimeout(draw, FRAME_MS).unref();
  }
  let timer = setTimeout(draw).unref();
  return () => {
    isOver = true;
    clearTimeout(timer);
    update?.clear();
  };
}
