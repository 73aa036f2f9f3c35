// A long reply stays in memory until its reader has taken it, so it holds an admission ticket until then.
import { utf8 } from '#platform'
import type { Admission, Ticket } from './admission.ts'

/** A reply of one chunk goes straight into the connection's buffer. */
export const CHUNK_BYTES = 128 * 1024
/** A reader that takes nothing for this long is cut off. */
const STALL_MS = 60_000

export function longReply(
  admission: Admission,
  party: string,
  content: string | Uint8Array,
  { status, headers }: { status: number; headers: Record<string, string> },
): Response {
  let left = typeof content === 'string' ? utf8(content) : content
  let ticket: Ticket | undefined = admission.admitReply(party, left.length)
  let timer: ReturnType<typeof setTimeout> | undefined
  const end = (): void => {
    clearTimeout(timer)
    left = new Uint8Array()
    // A stream can still be cancelled after its last chunk.
    if (ticket) admission.release(ticket)
    ticket = undefined
  }
  const length = String(left.length)
  const body = new ReadableStream<Uint8Array>({
    pull(stream) {
      // The chunk is copied, since a subarray would keep the whole reply alive in a stalled connection.
      stream.enqueue(new Uint8Array(left.subarray(0, CHUNK_BYTES)))
      left = left.subarray(CHUNK_BYTES)
      if (left.length === 0) {
        end()
        return stream.close()
      }
      clearTimeout(timer)
      timer = setTimeout(() => {
        end()
        stream.error(new Error('the reader of a reply has stalled'))
      }, STALL_MS)
    },
    cancel: end,
  })
  return new Response(body, { status, headers: { ...headers, 'content-length': length } })
}
