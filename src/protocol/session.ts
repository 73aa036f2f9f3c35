import type { Role } from './values.ts'

/** The header in which the console names the party that its page shows as signed in, percent-encoded. */
export const SHOWN_PARTY = 'vouchlog-party'

/** What the console learns of its visitor. */
export interface Session {
  party: { id: string; role: Role } | null
  /** The registry's address, if its operator has made it public. */
  public_url: string | null
}
