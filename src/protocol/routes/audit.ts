import type { Routes } from './route.ts'

export const auditRoutes = {} as const satisfies Routes
