// What a running registry answers today, which an audit then holds to its log.
import { AnswerCheck, hasIssuerLists } from '../../audit/checks/answers.ts'
import { type Client, pages } from '../../client/client.ts'
import { STATUS_LIST_SIZE } from '../../credentials/status-list.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { toTime } from '../../protocol/values.ts'

const skewNote = (time: number): string =>
  `The registry says it is ${toTime(time)}; this machine's clock disagrees. Expiry was judged by the registry's.`

async function hostedKeys(client: Client): Promise<string[]> {
  const dids: string[] = []
  // A removed issuer's credentials still point to its status lists.
  for (const status of [undefined, 'removed'] as const) {
    const query = { role: 'issuer', status, limit: LIMITS.pageItems } as const
    for await (const { principals } of pages(client.listPrincipals, query)) {
      for (const key of principals.flatMap(({ keys = [] }) => keys)) if (key.hosted) dids.push(key.did)
    }
  }
  return dids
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
  for await (const { skills } of pages(client.listSkills, { limit })) {
    for (const { skill } of skills) {
      const time = await answers.addRanking(skill, pages(client.rank, { skill, limit }))
      if (Math.abs(time - Date.now()) > LIMITS.clockSkewMs) skewed = time
    }
  }
  const hosted = hasIssuerLists((await client.getPolicy()).policy) ? await hostedKeys(client) : []
  for (let list = 0; list * STATUS_LIST_SIZE < size; list++) {
    const jws = await client.statusList({ list }).catch((error) => {
      if (error.code !== 'NOT_FOUND') throw error
    })
    if (!jws) break
    await answers.addStatusList(jws, logKey, list)
    for (const issuer of hosted)
      await answers.addStatusList(await client.statusList({ list, issuer }), logKey, list, issuer)
  }
  return { answers, notes: skewed === undefined ? [] : [skewNote(skewed)] }
}
