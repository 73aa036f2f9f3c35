// The typed client, with the session's cookie in place of a key.
import { boundedFetch } from '../client/bounded-fetch.ts'
import { createClient } from '../client/client.ts'
import { LdpError } from '../protocol/errors.ts'
import { type Session, SHOWN_PARTY } from '../protocol/session.ts'

/** `changed` follows a write. `session` follows a sign-in or sign-out here, and `lapse` one that may have happened elsewhere. */
type Happening = 'changed' | 'session' | 'lapse'

export const events = new EventTarget()

export const announce = (what: Happening): unknown => events.dispatchEvent(new Event(what))

const otherTabs = new BroadcastChannel('session')
otherTabs.onmessage = () => announce('lapse')

/** The party that the page shows as signed in. The registry refuses a request if the cookie is now another's. */
export const shown: { party?: string } = {}

export const api = createClient({
  url: location.origin,
  retries: 1,
  async fetch(url, init) {
    const headers = new Headers(init.headers)
    if (shown.party !== undefined) headers.set(SHOWN_PARTY, encodeURIComponent(shown.party))
    const response = await fetch(url, { ...init, headers })
    if (response.status === 401) announce('lapse')
    return response
  },
})

const sessionCall = (name: string, init?: Omit<RequestInit, 'redirect'>): Promise<Session> =>
  boundedFetch(`/console/${name}`, { ...init, unreachable: ({ message }) => message }, async (response) => {
    if (!response.ok) throw new LdpError(await response.json(), { status: response.status })
    return response.json()
  })

async function changeSession(name: string, body?: object): Promise<void> {
  const headers = { 'content-type': 'application/json' }
  await sessionCall(name, { method: 'POST', headers, body: JSON.stringify(body) })
  otherTabs.postMessage(null)
  announce('session')
}

export const readSession = (): Promise<Session> => sessionCall('session')

export const signOut = (): Promise<void> => changeSession('sign-out')

export const signIn = (api_key: string): Promise<void> => changeSession('sign-in', { api_key })
