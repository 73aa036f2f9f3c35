// The typed client, with the session's cookie in place of a key.
import { createClient } from '../client/client.ts'
import { LdpError } from '../protocol/errors.ts'
import type { Session } from '../protocol/session.ts'

/** Emits `changed` after a write, and `session` when the signed-in party may have changed. */
export const events = new EventTarget()

export const announce = (what: 'changed' | 'session'): unknown => events.dispatchEvent(new Event(what))

export const api = createClient({
  url: location.origin,
  retries: 1,
  async fetch(url, init) {
    const response = await fetch(url, init)
    if (response.status === 401) announce('session')
    return response
  },
})

async function sessionCall(name: string, init?: RequestInit): Promise<Session> {
  const response = await fetch(`/console/${name}`, init)
  if (!response.ok) throw new LdpError(await response.json(), { status: response.status })
  return response.json()
}

export const readSession = (): Promise<Session> => sessionCall('session')

export const signOut = (): Promise<Session> => sessionCall('sign-out', { method: 'POST' })

export const signIn = (api_key: string): Promise<Session> =>
  sessionCall('sign-in', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ api_key }),
  })
