import type { Handlers } from '../call.ts'

export const integrationHandlers = {} satisfies Partial<Handlers>
