// The console's cookie: a key's public id and an expiry, under a MAC that every replica can check.

import { equalBytes } from '@noble/curves/utils.js'
import type { Context } from 'hono'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import { sha256, toBase64url, utf8 } from '#platform'
import { fail, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { SHOWN_PARTY } from '../protocol/session.ts'
import { callerWith } from '../registry/access/api-keys.ts'
import type { Registry } from '../registry/registry.ts'
import type { Party } from '../state/rows.ts'
import { apiKeyEnd, findApiKey, logKeyAt } from '../state/secrets.ts'

const SESSION_SECONDS = 12 * 3600

/**
 * It is made with the secret of the session's API key, and is undefined if that key has stopped. A suspension changes
 * what is sealed, so that reinstating the party brings back no session.
 */
function macOf({ state, keyring, time }: Registry, party: Party, keyId: string, expiry: string): string | undefined {
  const key = findApiKey(party, keyId)
  keyring.requireCurrent()
  const secret = key && time < apiKeyEnd(state, key) ? keyring.at(key.log_index) : undefined
  const suspension = party.stopped_index === undefined ? '' : `\n${party.stopped_index}`
  return secret && toBase64url(secret.seal(`${keyId}.${expiry}${suspension}`))
}

/** Browsers share cookies between the ports of a host, so each registry has a name of its own. */
const cookieName = ({ state }: Registry): string => `vouchlog-${toBase64url(sha256(logKeyAt(state, 0))).slice(0, 8)}`

/** Behind a proxy that ends TLS, only the browser's Origin or the proxy's header shows the scheme. */
function isHttps({ req }: Context): boolean {
  return [req.url, req.header('origin'), req.header('x-forwarded-proto')].some((text) => text?.startsWith('https'))
}

export function startSession(c: Context, registry: Registry, party: Party): void {
  const [keyId, expiry] = [party.key_ids.at(-1) as string, String(registry.ledger.now() + SESSION_SECONDS * 1000)]
  setCookie(c, cookieName(registry), `${keyId}.${expiry}.${macOf(registry, party, keyId, expiry)}`, {
    httpOnly: true,
    sameSite: 'Strict',
    secure: isHttps(c),
    maxAge: SESSION_SECONDS,
  })
}

export function endSession(c: Context, registry: Registry): void {
  deleteCookie(c, cookieName(registry), { secure: isHttps(c) })
}

/** Who is signed in. A session ends when it expires, when its key stops, and when its party is suspended. */
export function signedIn(c: Context, registry: Registry): Party | undefined {
  if (c.req.header('cookie') === undefined) return undefined
  const [keyId = '', expiry = '', mac = ''] = getCookie(c, cookieName(registry))?.split('.') ?? []
  const { state, ledger } = registry
  const party = state.parties.get(state.keyHolders.get(keyId) ?? '')
  const expected = party && macOf(registry, party, keyId, expiry)
  if (!expected || !equalBytes(utf8(mac), utf8(expected))) return undefined
  // A session that began under a clock that was ahead would otherwise last until that date.
  const left = Number(expiry) - ledger.now()
  const isCurrent = left > 0 && left <= SESSION_SECONDS * 1000 + LIMITS.clockSkewMs
  return isCurrent && party.status === 'active' ? callerWith(party, keyId) : undefined
}

/** Tabs share the cookie, so a sign-in in one must not let another act under a name that it does not show. */
export function requireShownParty(c: Context, party: Party | undefined): void {
  const shown = c.req.header(SHOWN_PARTY)
  if (shown === undefined || (party && shown === encodeURIComponent(party.id))) return
  const cause = party ? `this browser has since signed in as ${quote(party.id)}` : 'your session has ended'
  fail('UNAUTHENTICATED', `${cause}: sign in again`)
}

/** SameSite alone lets sibling subdomains and other ports through. Over plain HTTP browsers send only Origin. */
export function requireSameOrigin({ req }: Context, { publicUrl }: Registry): void {
  const site = req.header('sec-fetch-site')
  const [reached, published] = [new URL(req.url), new URL(publicUrl)]
  // Behind a proxy that ends TLS, the published name is reached over HTTP, but a page served that way is not ours.
  const own = [published.origin, reached.host === published.host ? published.origin : reached.origin]
  if (site === undefined ? own.includes(req.header('origin') ?? '') : site === 'same-origin') return
  fail(
    'FORBIDDEN',
    "this request did not come from the console's own pages: programs send Authorization: Bearer <api key>",
  )
}
