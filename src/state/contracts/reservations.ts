// The exposure that decisions have reserved under each contract, kept only while it can rule a decision out.

import { sha256 } from '#platform'
import { type Reserved, reserve } from '../../contracts/rules/exposure.ts'
import type { ContractTerms } from '../../protocol/stored/contracts.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { DAY_MS } from '../../protocol/values.ts'
import type { Reservation } from '../rows.ts'
import type { State } from '../state.ts'

/** Rows are never removed, so contracts share a fixed number of them, and a write drops what has ended in its row. */
export const RESERVATION_ROWS = 4096
const MONTH_MS = 31 * DAY_MS
/** The fold does not read the contract to see which periods it bounds, so it sums them all. */
const EVERY_PERIOD = { currency: '', per_hour: 0, per_day: 0, per_month: 0 }

function rowOf(contractId: string): string {
  const [high = 0, low = 0] = sha256(contractId)
  return String((high * 256 + low) % RESERVATION_ROWS)
}

/** The reservations in force at `at` in the row that this contract shares with others. */
export const reservationsBeside = (state: State, contractId: string, at: number): Reservation[] =>
  state.reservations.get(rowOf(contractId))?.filter(({ until }) => at < until) ?? []

export const reservedUnder = (state: State, contractId: string, at: number): Reserved =>
  reservationsBeside(state, contractId, at).find(({ contract_id }) => contract_id === contractId)?.reserved ?? {}

/** When a reservation made at `at` ends: once the contract's longest window has closed, or it can no longer be used. */
export function reservedUntil({ max_ete, expires = Infinity, deadline = Infinity }: ContractTerms, at: number): number {
  const { per_hour, per_day, per_month } = max_ete ?? {}
  const window =
    per_month !== undefined ? MONTH_MS : per_day !== undefined ? DAY_MS : per_hour !== undefined ? DAY_MS / 24 : 0
  return Math.min(at + window, expires + 1, deadline + 1)
}

export function reserveExposure(state: State, entry: EntryOf<'decision'>): void {
  const { query, exposure, by, at, reserved_until = Infinity } = entry
  if (!exposure) return
  const contract_id = query.contract_id as string
  const until = Math.min(reserved_until, at + MONTH_MS)
  const row = reservationsBeside(state, contract_id, at).filter((other) => other.contract_id !== contract_id)
  const reserved = reserve(EVERY_PERIOD, reservedUnder(state, contract_id, at), at, exposure)
  state.reservations.set(rowOf(contract_id), at < until ? [...row, { contract_id, by, until, reserved }] : row)
}
