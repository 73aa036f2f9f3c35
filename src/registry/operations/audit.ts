import type { Handlers } from '../call.ts'
import { explanationHandlers } from './explanations.ts'
import { impactHandlers } from './impact.ts'

export const auditHandlers = { ...explanationHandlers, ...impactHandlers } satisfies Partial<Handlers>
