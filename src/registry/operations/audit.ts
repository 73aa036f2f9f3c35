import type { Handlers } from '../call.ts'

export const auditHandlers = {} satisfies Partial<Handlers>
