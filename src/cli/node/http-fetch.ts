// Node's `fetch` costs several times the work of `node:http` for each request, which is most of a large import.
import { once } from 'node:events'
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import type { ClientOptions } from '../../client/client.ts'

/** As much of `fetch` as the client uses. It follows no redirect. */
export async function httpFetchFor(address: string): Promise<ClientOptions['fetch']> {
  const { request } = await (/^https:/i.test(address) ? import('node:https') : import('node:http'))
  return async (url, { method, headers, body, signal }) => {
    const sent = request(url, { method, headers: headers as OutgoingHttpHeaders, signal: signal ?? undefined })
    const [answer] = (await once(sent.end(body), 'response')) as [IncomingMessage]
    // From here on a failure reaches the reader of the answer.
    sent.on('error', () => {})
    const chunks: Buffer[] = []
    await once(
      answer.on('data', (chunk) => chunks.push(chunk)),
      'end',
    )
    const bytes = Buffer.concat(chunks)
    const status = answer.statusCode as number
    return {
      ok: status >= 200 && status < 300,
      status,
      headers: { get: (name: string) => answer.headers[name] ?? null },
      arrayBuffer: async () => bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length),
      text: async () => bytes.toString(),
      json: async () => JSON.parse(bytes.toString()),
    } as Response
  }
}
