import type { Readable } from 'node:stream'

const ignore = (): void => {}

/** Reads a whole body. `admit` is told its length as it grows, and may throw to stop, which leaves the stream open. */
export function readAll(body: Readable, admit: (length: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let length = 0
    // A listener would keep the bytes for as long as the stream lives, which for a request is until it is answered.
    const release = (): unknown => body.off('data', take).off('end', end).off('error', reject).on('error', ignore)
    function take(chunk: Buffer): void {
      length += chunk.length
      try {
        admit(length)
        chunks.push(chunk)
      } catch (error) {
        release()
        reject(error)
      }
    }
    function end(): void {
      release()
      resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks))
    }
    if (body.destroyed) return reject(body.errored ?? new Error('the body was cut short'))
    body.on('data', take).on('end', end).on('error', reject)
  })
}
