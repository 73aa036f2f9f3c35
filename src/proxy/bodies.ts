import type { Readable } from 'node:stream'

/** Reads a whole body. `admit` is told its length as it grows, and may throw to stop, which leaves the stream open. */
export function readAll(body: Readable, admit: (length: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = []
    let length = 0
    const take = (chunk: Buffer): void => {
      length += chunk.length
      try {
        admit(length)
        chunks.push(chunk)
      } catch (error) {
        body.off('data', take)
        reject(error)
      }
    }
    if (body.destroyed) return reject(body.errored ?? new Error('the body was cut short'))
    body.on('data', take).on('error', reject)
    body.on('end', () => {
      resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks))
      chunks = []
    })
  })
}
