// How much the proxy keeps of what a provider or a judge sends.
import type { Readable } from 'node:stream'
import type { LdpError } from '../../protocol/errors.ts'
import { readAll } from '../bodies.ts'
import { MEBIBYTE } from '../config.ts'
import { invalidReply } from './failures.ts'

/** The most that is kept of one answer, or of one event of a stream. */
export const ANSWER_BYTES = 64 * MEBIBYTE

export const tooLong = (limit = ANSWER_BYTES): LdpError => invalidReply(`is over the limit of ${limit} bytes`)

export function readAnswer(body: Readable, limit = ANSWER_BYTES): Promise<Buffer> {
  return readAll(body, (length) => {
    if (length <= limit) return
    body.destroy()
    throw tooLong(limit)
  })
}
