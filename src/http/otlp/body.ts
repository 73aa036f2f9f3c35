// The bytes of an export, unzipped within a limit.

import { createGunzip } from 'node:zlib'
import type { Context } from 'hono'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { type BodyLimit, gather, readBytes } from '../request.ts'

const CHUNK_BYTES = 64 * 1024

export function failUnsupported(message: string): never {
  throw new LdpError({ code: 'INVALID_REQUEST', category: 'policy', message }, { status: 415 })
}

/** `reserve` is called for the bytes that the request's length did not declare. */
export async function readExport(c: Context, limit: BodyLimit, reserve: (bytes: number) => void): Promise<Uint8Array> {
  const coding = c.req.header('content-encoding')?.toLowerCase() || 'identity'
  if (coding !== 'identity' && coding !== 'gzip')
    failUnsupported(`Content-Encoding must be gzip or absent, not ${quote(coding)}`)
  try {
    const bytes = new Uint8Array(await readBytes(c, limit, reserve))
    if (coding === 'identity' || bytes.length === 0) return bytes
    return new Uint8Array(await gather(createGunzip({ chunkSize: CHUNK_BYTES }).end(bytes), limit, reserve))
  } catch (error) {
    if (error instanceof LdpError) throw error
    return fail('INVALID_REQUEST', `the body was cut short${coding === 'gzip' ? ', or is not gzip' : ''}`)
  }
}
