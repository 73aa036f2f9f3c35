// What a quorum check finds, and how every interface words it.

export interface WitnessReport {
  name: string
  key: string
  /** How many of the checkpoint's entries it has cosigned. */
  size: number
  cosigned_at: string | null
  /** Only a `cosigned` witness counts. */
  status: 'cosigned' | 'absent' | 'too_old' | 'in_the_future'
}

export interface Witnessing {
  /** Whether a quorum has cosigned all of the checkpoint's entries. */
  met: boolean
  origin: string
  log_size: number
  /** A quorum has cosigned the entries before this index. */
  witnessed_size: number
  /** Every member of such a quorum saw those entries at this time or later. */
  witnessed_at: string | null
  witnesses: WitnessReport[]
}

const entries = (from: number, to: number): string =>
  to - from === 1 ? `entry ${from}` : `entries ${from} to ${to - 1}`

export function describeWitness({ name, size, cosigned_at, status }: WitnessReport): string {
  if (status === 'absent') return `${name} has no cosignature here`
  const flaw = { cosigned: '', too_old: ', which is too long ago', in_the_future: ', which is in the future' }[status]
  return `${name} cosigned ${entries(0, size)} at ${cosigned_at}${flaw}`
}

export function describeWitnessing({ log_size, witnessed_size: size, witnessed_at }: Witnessing): string {
  if (witnessed_at === null) return size > 0 ? 'the policy requires no witness' : 'no quorum has cosigned any entry'
  const rest = size < log_size ? `, but not ${entries(size, log_size)}` : ''
  return `a quorum cosigned ${entries(0, size)} as of ${witnessed_at}${rest}`
}
