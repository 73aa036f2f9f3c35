// Settings that every host takes from its environment. No message repeats a value, in case it is a secret.

import { fail } from '../protocol/errors.ts'
import { toTime } from '../protocol/values.ts'
import type { Registry } from '../registry/registry.ts'
import { successionsOf } from '../state/secrets.ts'

const ADMIN_KEY_LENGTH = 24

export const isLocal = (url: string): boolean =>
  /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname)

/** `exposed` is whether other machines can reach this server, and so guess at the key. A public address says that they can. */
export function readAdminKey(
  text: string | undefined,
  { exposed, publicUrl }: { exposed: boolean; publicUrl?: string },
): string | undefined {
  const key = text?.trim()
  if (key === undefined) return undefined
  if (!/^[!-~]{1,512}$/.test(key)) {
    fail('INVALID_KEY', 'VOUCHLOG_ADMIN_KEY must fit in a header: up to 512 ASCII characters, with no spaces')
  }
  if ((exposed || (publicUrl && !isLocal(publicUrl))) && key.length < ADMIN_KEY_LENGTH) {
    fail(
      'WEAK_KEY',
      `VOUCHLOG_ADMIN_KEY must have at least ${ADMIN_KEY_LENGTH} characters on a server that others can reach, as from: openssl rand -hex 24`,
    )
  }
  return key
}

/** The address is signed into credentials for good, so a mistyped one is refused at start. */
export function readPublicUrl(text: string | undefined): string | undefined {
  const given = text?.trim()
  if (!given) return undefined
  const url = /^https?:\/\/[^/\s?#+@][^\s?#+@]*$/i.test(given) && URL.canParse(given) ? new URL(given) : undefined
  return (
    url?.href.replace(/\/+$/, '') ??
    fail(
      'INVALID_REQUEST',
      'VOUCHLOG_PUBLIC_URL must be an address like https://trust.example.com, with no user name, query, fragment, space or "+"',
    )
  )
}

/** The name of a log that is founded at this address. */
export const originOf = (publicUrl: string | undefined): string | undefined =>
  publicUrl && `${publicUrl.replace(/^\w+:\/\//, '')}/log`

/** What the operator should know about the secrets that a server started with. */
export function secretWarnings({ keyring, state, time }: Registry): string[] {
  const retired = successionsOf(state)
  const warnings = retired
    .filter(({ previous, until }) => time < until && !keyring.find(previous))
    .map(
      ({ until }) =>
        `an old secret is missing, so its API keys fail here although its overlap lasts until ${toTime(until)}`,
    )
  const [newest] = keyring.held
  if (newest !== keyring.current && !retired.some(({ previous }) => keyring.find(previous) === newest)) {
    warnings.push('the log has not moved to the newest secret: run `vouchlog keys rotate-secret`')
  }
  return warnings
}
