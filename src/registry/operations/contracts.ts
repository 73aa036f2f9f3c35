import type { Handlers } from '../call.ts'
import { lineage } from './lineage.ts'

export const contractHandlers = { lineage } satisfies Partial<Handlers>
