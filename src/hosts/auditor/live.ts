import type { LogSource } from '../../audit/ports.ts'
import type { Client } from '../../client/client.ts'
import { readSuccessions } from '../../client/history.ts'
import { tilePath } from '../../log/tiles.ts'
import { fail, quote } from '../../protocol/errors.ts'

export function liveSource(client: Client): LogSource {
  return {
    checkpoint: () => client.checkpoint(),
    successions: () => readSuccessions(client),
    tile: (address) => client.tile({ path: tilePath(address).slice('tile/'.length) }),
    async annexes(first, to) {
      const annexes = new Map<number, string>()
      for (let from = first; from < to; ) {
        const page = await client.annexes({ from, to })
        if (!(page.to > from)) fail('LOG_INCONSISTENT', `the registry gives no annexes from entry ${from} on`)
        for (const { log_index, annex } of page.annexes) annexes.set(log_index, annex)
        from = page.to
      }
      return annexes
    },
  }
}

/** The id of the caller, who must be allowed to read the whole log. */
export async function requireOverseer(client: Client): Promise<string> {
  const { id, role } = await client.whoami()
  if (role === 'auditor' || role === 'admin') return id
  return fail(
    'FORBIDDEN',
    `reading the whole log takes an auditor's or an admin's key; ${quote(id)} has the role ${role}`,
  )
}
