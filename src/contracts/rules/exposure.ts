// Expected exposure, counted in UTC calendar windows. Replay repeats these sums, so they use exact operations only.
import { type ExposureBounds, PERIODS, type Period } from '../../protocol/contracts.ts'
import { toTime } from '../../protocol/values.ts'

/** Amounts by window key. */
export type Reserved = Readonly<Record<string, number>>

type Windowed = Exclude<Period, 'per_invocation'>

/** For each period, the length of the ISO time's prefix that is its window key, and its longest span in hours. */
const WINDOWS: Record<Windowed, { characters: number; hours: number }> = {
  per_hour: { characters: 13, hours: 1 },
  per_day: { characters: 10, hours: 24 },
  per_month: { characters: 7, hours: 31 * 24 },
}
const WINDOWED = Object.keys(WINDOWS) as Windowed[]

// Without this, 100 × (1 − 0.95) would not fit a bound of 5.
const rounded = (amount: number): number => Math.round(amount * 1e9) / 1e9

/** `low` is the delegate's `quality.low`. With no evidence, the whole damage is at stake. */
export const expectedExposure = (damage: number, low: number | null | undefined): number =>
  rounded(damage * (1 - (low ?? 0)))

/** `2027-01-02T10`, `2027-01-02` or `2027-01`. */
const windowKey = (period: Windowed, instant: number): string => toTime(instant).slice(0, WINDOWS[period].characters)

/** The most that one more decision may expose at `instant`, and the period whose bound says so. */
export function remainingExposure(
  bounds: ExposureBounds,
  reserved: Reserved,
  instant: number,
): { amount: number; period: Period } {
  let least = { amount: bounds.per_invocation ?? Number.POSITIVE_INFINITY, period: 'per_invocation' as Period }
  for (const period of WINDOWED) {
    const limit = bounds[period]
    if (limit === undefined) continue
    const amount = Math.max(0, rounded(limit - (reserved[windowKey(period, instant)] ?? 0)))
    if (amount < least.amount) least = { amount, period }
  }
  return least
}

/** Adds a reservation. Log time never decreases, so closed windows are dropped: three keys at most. */
export function reserve(bounds: ExposureBounds, reserved: Reserved, instant: number, amount: number): Reserved {
  const keys = WINDOWED.filter((period) => bounds[period] !== undefined).map((period) => windowKey(period, instant))
  return Object.fromEntries(keys.map((key) => [key, rounded((reserved[key] ?? 0) + amount)]))
}

export interface ExposureWindow {
  period: Period
  /** Absent for `per_invocation`, whose amount is the largest single one. */
  window?: string
  amount: number
  limit: number
  exceeded: boolean
}

/** After the fact: `amounts` against each bound, window by window. */
export function exposureByWindow(
  bounds: ExposureBounds,
  amounts: readonly { at: number; amount: number }[],
): ExposureWindow[] {
  return PERIODS.flatMap((period) => {
    const limit = bounds[period]
    if (limit === undefined) return []
    const totals = new Map<string | undefined, number>()
    for (const { at, amount } of amounts) {
      const window = period === 'per_invocation' ? undefined : windowKey(period, at)
      const before = totals.get(window) ?? 0
      totals.set(window, window ? rounded(before + amount) : Math.max(before, amount))
    }
    return [...totals].map(([window, amount]) => ({ period, window, amount, limit, exceeded: amount > limit }))
  })
}

/** The most that `bounds` let through in one `period`, whichever periods they name. */
export function impliedExposure(bounds: ExposureBounds | undefined, period: Period): number {
  const hours = period === 'per_invocation' ? 0 : WINDOWS[period].hours
  const implied = WINDOWED.map(
    (stated) => (bounds?.[stated] ?? Number.POSITIVE_INFINITY) * Math.max(1, hours / WINDOWS[stated].hours),
  )
  return Math.min(bounds?.[period] ?? Number.POSITIVE_INFINITY, ...implied)
}
