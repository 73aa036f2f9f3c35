// libpq's `sslmode` and certificate files, as Node's TLS options.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { ConnectionOptions } from 'node:tls'
import { type Host, type Parameters, refuse } from './address.ts'

const DEFAULT_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
}

function modeOf({ sslmode, sslrootcert, sslnegotiation }: Parameters): string {
  const mode = sslmode ?? (sslrootcert === 'system' ? 'verify-full' : 'prefer')
  // Anyone can get a certificate from a public authority, so only the name in it proves anything.
  if (sslrootcert === 'system' && mode !== 'verify-full') refuse('needs sslmode=verify-full with sslrootcert=system')
  if (sslnegotiation === 'direct' && !/^(require|verify)/.test(mode)) {
    refuse('needs sslmode=require, or stricter, with sslnegotiation=direct')
  }
  return mode
}

/** Whether to use TLS, for each attempt on a host. */
export function attemptsOn({ host }: Host, parameters: Parameters): boolean[] {
  const mode = modeOf(parameters)
  if (mode === 'disable' || host.startsWith('/')) return [false]
  if (mode === 'allow') return [false, true]
  return mode === 'prefer' ? [true, false] : [true]
}

/** Whether the server turned down TLS or its absence, so that the other may do. PgBouncer says so with 08P01. */
export function wantsOtherTransport({ code = '', message }: NodeJS.ErrnoException): boolean {
  return /^(28000|08P01|ERR_SSL_.*)$/.test(code) || message.includes('does not support SSL')
}

function readFile(parameters: Parameters, name: keyof typeof DEFAULT_FILES): string | undefined {
  const path = parameters[name] ?? join(homedir(), '.postgresql', DEFAULT_FILES[name])
  if (!parameters[name] && !existsSync(path)) return undefined
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    return refuse(`has an ${name} that cannot be read: ${(error as Error).message}`)
  }
}

export function tlsOptions(parameters: Parameters): ConnectionOptions {
  const mode = modeOf(parameters)
  const ca = parameters.sslrootcert === 'system' ? undefined : readFile(parameters, 'sslrootcert')
  if (mode === 'verify-ca' && ca === undefined)
    refuse("needs sslrootcert, the authority's file, with sslmode=verify-ca")
  return {
    ca,
    crl: readFile(parameters, 'sslcrl'),
    cert: readFile(parameters, 'sslcert'),
    key: readFile(parameters, 'sslkey'),
    passphrase: parameters.sslpassword,
    // In every mode, an authority that is given must have signed the certificate.
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  }
}
