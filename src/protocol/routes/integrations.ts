import type { Routes } from './route.ts'

export const integrationRoutes = {} as const satisfies Routes
