import type { Role } from './values.ts'

/** What the console learns of its visitor. */
export interface Session {
  party: { id: string; role: Role } | null
  /** The registry's address, if its operator has made it public. */
  public_url: string | null
}
