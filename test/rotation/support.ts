import { createHmac } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { Secret } from '../../src/registry/access/secret.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'

export const HOUR = 3_600_000
export const PLANNED = { overlap_seconds: 3600 }
export const REFUSED = { code: 'UNAUTHENTICATED', status: 401 }

export const secretsIn = (keys) => readFileSync(join(keys, 'secret'), 'utf8').trim().split('\n')
export const secretOf = (hex) => new Secret(Buffer.from(hex, 'hex'))

/** An API key as docs/log-format.md derives it. */
export function deriveApiKey(hex, keyId) {
  const mac = createHmac('sha256', Buffer.from(hex, 'hex')).update(`vouchlog api key\n${keyId}`).digest('hex')
  return `vl_${keyId}_${mac.slice(0, 48)}`
}

/** A hosted issuer with a credential, and a router with a receipt. */
export async function populate(registry) {
  await registry.delegate('fixer')
  const [lab, router] = [await registry.issuer('lab'), await registry.enrol('router', 'router')]
  const credential = await lab.attest(claim('fixer', 0.8))
  const decision = await router.decide({ skill: 'code' })
  return { lab, router, credential, decision, oldKey: (await router.logKey()).trim() }
}

export async function scene(options = {}) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  const { keys } = registry.settings
  async function rotate(terms = PLANNED, secret = undefined) {
    const rotated = await rotateSecret(registry.as(), { terms, keys, secret })
    return { ...rotated, admin: registry.as(rotated.admin_key ?? options.adminKey) }
  }
  return { clock, registry, keys, rotate, ...(await populate(registry)) }
}

/** Signs in to the console, and returns a function that asks whose session it is. */
export async function signIn(registry, api_key) {
  const { headers } = await registry.raw('POST', '/console/sign-in', { api_key }, { origin: registry.url() })
  const cookie = headers.get('set-cookie').split(';')[0]
  const who = async (sent = cookie) =>
    (await registry.raw('GET', '/console/session', undefined, { cookie: sent })).body.party?.id
  return Object.assign(who, { cookie })
}
