// The little that this example needs of a web framework.
import { createServer } from 'node:http';

const MAX_BODY_BYTES = 64 * 1024;

/**
 * @typedef {import('node:http').IncomingMessage} Incoming
 * @typedef {{headers: NodeJS.Dict<string>, body: Buffer, params: string[]}} Request
 * @typedef {{status: number, headers: Record<string, string>, body: Buffer}} Reply
 * @typedef {[RegExp, (request: Request) => Promise<Reply>]} Route  matches "METHOD /path"
 */

/** @type {(status: number, value: unknown, headers?: Record<string, string>) => Reply} */
export const json = (status, value, headers = {}) => ({
  status,
  headers: { 'Content-Type': 'application/json', ...headers },
  body: Buffer.from(JSON.stringify(value)),
});

/** An error that the client is told about, as RFC 9457 describes. */
export class Problem extends Error {
  /** @param {number} status @param {string} title @param {Record<string, string>} headers */
  constructor(status, title, headers = {}) {
    super(title);
    this.reply = json(
      status,
      { status, title },
      { 'Content-Type': 'application/problem+json', ...headers },
    );
  }
}

/** @param {Request} request @returns {Record<string, any>} */
export function parseBody(request) {
  try {
    return { ...JSON.parse(request.body.toString()) };
  } catch {
    throw new Problem(400, 'The body is not JSON');
  }
}

/** @param {Incoming} incoming */
async function readBody(incoming) {
  const chunks = [];
  let size = 0;
  for await (const chunk of incoming) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Problem(413, 'The body is too large');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** @param {Route[]} routes @param {Incoming} incoming */
async function dispatch(routes, incoming) {
  for (const [pattern, handler] of routes) {
    const match = pattern.exec(`${incoming.method} ${incoming.url}`);
    if (match) {
      // Only Set-Cookie is ever an array, and requests have none.
      const headers = /** @type {NodeJS.Dict<string>} */ (incoming.headers);
      return handler({ headers, body: await readBody(incoming), params: match.slice(1) });
    }
  }
  throw new Problem(404, 'No such resource');
}

/**
 * Serves on loopback.
 * @param {number} port
 * @param {Route[]} routes
 * @param {(error: unknown) => Problem | undefined} [explain]  for errors that are no Problem
 */
export function serve(port, routes, explain) {
  const server = createServer(async (incoming, outgoing) => {
    const reply = await dispatch(routes, incoming).catch((error) => {
      const problem = error instanceof Problem ? error : explain?.(error);
      if (!problem) console.error(error);
      return (problem ?? new Problem(500, 'Internal error')).reply;
    });
    outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  });
  server.listen(port, '127.0.0.1', () => console.log(`Listening on http://127.0.0.1:${port}`));
}
