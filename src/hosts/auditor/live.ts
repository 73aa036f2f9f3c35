// A running registry as a source, and the answers that an audit holds to its log.
import { AnswerCheck } from '../../audit/answers.ts'
import type { LogSource } from '../../audit/ports.ts'
import { type Client, pages } from '../../client/client.ts'
import { STATUS_LIST_SIZE } from '../../credentials/status-list.ts'
import { tilePath } from '../../log/tiles.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { toTime } from '../../protocol/values.ts'

export function liveSource(client: Client): LogSource {
  return {
    checkpoint: () => client.checkpoint(),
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

/** Every ranking and status list, as they are now. `size` is that of the log before anything was asked. */
export async function gatherAnswers(
  client: Client,
  asker: string,
  logKey: string,
  size: number,
): Promise<{ answers: AnswerCheck; notes: string[] }> {
  const answers = new AnswerCheck(asker, size)
  const limit = LIMITS.pageItems
  let skewed: number | undefined
  for await (const { skills } of pages((input: Input<'listSkills'>) => client.listSkills(input), { limit })) {
    for (const { skill } of skills) {
      const time = await answers.addRanking(skill, pages(client.rank, { skill, limit }))
      if (Math.abs(time - Date.now()) > LIMITS.clockSkewMs) skewed = time
    }
  }
  for (let list = 0; list * STATUS_LIST_SIZE < size; list++) {
    const jws = await client.statusList({ list }).catch((error) => {
      if (error.code !== 'NOT_FOUND') throw error
    })
    if (!jws) break
    await answers.addStatusList(jws, logKey)
  }
  const notes =
    skewed === undefined
      ? []
      : [
          `The registry says it is ${toTime(skewed)}; this machine's clock disagrees. Expiry was judged by the registry's.`,
        ]
  return { answers, notes }
}
