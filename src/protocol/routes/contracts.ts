import type { Routes } from './route.ts'

export const contractRoutes = {} as const satisfies Routes
