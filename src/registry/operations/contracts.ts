import type { Handlers } from '../call.ts'

export const contractHandlers = {} satisfies Partial<Handlers>
