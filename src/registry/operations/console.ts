import type { Handlers } from '../call.ts'
import { searchLog } from './feed.ts'
import { leaderboard } from './leaderboard.ts'
import { trustHistory } from './trust-history.ts'

export const consoleHandlers = { leaderboard, trustHistory, searchLog } satisfies Partial<Handlers>
