// The events on a chart of trust. The page needs these before the plotting library has loaded.
import type { TrustEvent } from '../../protocol/routes/console.ts'

const TAKEN_BACK = ['Revoked, voided or expired', 'bad'] as const
const CHANGED = ['Change of status or policy', 'warn'] as const

/** What the legend calls each kind of event, and its colour in the theme. */
export const EVENT_TONES: Record<TrustEvent['kind'], readonly [name: string, tone: string]> = {
  attestation: ['Attestation', 'accent'],
  version: ['New version', 'info'],
  revocation: TAKEN_BACK,
  voiding: TAKEN_BACK,
  expiry: TAKEN_BACK,
  status: CHANGED,
  source: CHANGED,
  policy: CHANGED,
}
