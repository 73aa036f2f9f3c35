// Which of the registry's secrets derived a key, and until when that key works. A secret is known by its log key.
import { type KeyHistory, keyHistory } from '../log/succession.ts'
import type { ApiKey, Party, RetiredSecret } from './rows.ts'
import type { State } from './state.ts'

const NONE: readonly RetiredSecret[] = []
const NEVER = Number.POSITIVE_INFINITY

export const successionsOf = (state: State): readonly RetiredSecret[] =>
  (state.size > 0 && state.settings.successions) || NONE

export const statementsOf = (state: State): string[] => successionsOf(state).map(({ statement }) => statement)

const histories = new WeakMap<readonly RetiredSecret[], KeyHistory>()

export function keyHistoryOf(state: State): KeyHistory {
  const { log_key, successions } = state.settings
  const history = (successions && histories.get(successions)) ?? keyHistory(log_key, statementsOf(state))
  if (successions) histories.set(successions, history)
  return history
}

/** The succession, if any, that retired the secret which was current for entry `index`. */
export const retirementAfter = (state: State, index: number): RetiredSecret | undefined =>
  successionsOf(state).find(({ log_index }) => index < log_index)

export const logKeyAt = (state: State, index: number): string =>
  retirementAfter(state, index)?.previous ?? state.settings.log_key

/** When the keys that entry `index` names stop with their secret. */
export const secretEnd = (state: State, index: number): number => retirementAfter(state, index)?.until ?? NEVER

/** When an API key stops: at its expiry, or when its own overlap or its secret's ends. Infinite if it never does. */
export const apiKeyEnd = (state: State, key: ApiKey): number =>
  Math.min(key.expires_at ?? NEVER, key.replaced_at ?? NEVER, secretEnd(state, key.log_index))

export const findApiKey = (party: Party | undefined, keyId: string | undefined): ApiKey | undefined =>
  party?.api_keys?.findLast(({ id }) => id === keyId)
