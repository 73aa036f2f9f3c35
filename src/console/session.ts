// Keeps the page in step with the cookie, which can expire, and which other tabs can change.
import { useEffect, useRef } from 'preact/hooks'
import type { Session } from '../protocol/session.ts'
import { events, readSession, shown } from './api.ts'
import { type Load, useLoad } from './load.ts'

export interface CurrentSession extends Session {
  /** The party that was signed in, if the change was not made in this tab. */
  lapsed?: string
}

export function useSession(): Load<CurrentSession> {
  const last = useRef<{ session?: CurrentSession; isOwnChange?: boolean }>({})
  const load = useLoad(async () => {
    const read = await readSession()
    const { session, isOwnChange } = last.current
    // Another party gets a new page, which would discard what an open form holds. Closing the form reads this again.
    if (session && (session.party?.id === read.party?.id || document.querySelector('dialog[open]'))) return session
    last.current = { session: { ...read, lapsed: isOwnChange ? undefined : session?.party?.id } }
    return last.current.session as CurrentSession
  }, [])
  useEffect(() => {
    for (const name of ['session', 'lapse']) {
      events.addEventListener(name, () => {
        last.current.isOwnChange = name === 'session'
        load.reload()
      })
    }
  }, [])
  shown.party = load.data?.party?.id
  return load
}
