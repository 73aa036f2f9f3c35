// The probes that a supervisor or a load balancer calls.
import type { Handlers } from '../../call.ts'

export const ALIVE = { status: 'alive' } as const

export const healthHandlers = {
  live: () => ALIVE,

  async health({ registry }) {
    await registry.requireReady()
    return { status: 'ready', log_size: registry.state.size }
  },
} satisfies Partial<Handlers>
