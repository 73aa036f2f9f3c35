// Compares the proxy's file with the registry, and adds what the registry lacks.
import type { Client } from '../client/client.ts'
import { quote } from '../protocol/errors.ts'
import { registeredDelegates } from './callers/directory.ts'
import type { Config } from './config.ts'

/** Marks the cards that were made here. On any other, the model version is its author's, and need not be the file's. */
const DESCRIPTION = 'Registered by vouchlog proxy'

/** One thing that the registry lacks. */
export interface Gap {
  problem: string
  /** Needs an admin's key. Resolves with what was done. */
  fill(): Promise<string>
}

export async function findGaps(client: Client, config: Config): Promise<Gap[]> {
  // A refused key must not pass for an empty registry.
  await client.whoami()
  const known = new Map((await registeredDelegates(client, config)).map((one) => [one.id, one]))
  const gaps: Gap[] = []
  const add = (problem: string, done: string, write: () => Promise<unknown>): unknown =>
    gaps.push({ problem, fill: () => write().then(() => done) })

  for (const { id, model } of config.delegates.values()) {
    const delegate = known.get(id)
    // The card has no endpoint, since the address in the file may be private.
    const publish = (): Promise<unknown> =>
      client.putCard({ delegate_id: id, model_version: model, capabilities: [], description: DESCRIPTION })
    if (!delegate) add(`${quote(id)} is not registered, and gets no calls`, `Registered ${id}.`, publish)
    else if (delegate.model_version !== model && (await client.getCard({ id })).description === DESCRIPTION) {
      const problem = `${quote(id)} now calls ${quote(model)}, and its results count for ${quote(delegate.model_version)}`
      add(problem, `Declared ${model} as the model of ${id}.`, publish)
    }
    const lacking = [...config.skills]
      .filter(([skill, { delegates }]) => delegates.includes(id) && !delegate?.skills?.includes(skill))
      .map(([skill]) => skill)
    if (lacking.length === 0) continue
    const skills = [...(delegate?.assigned_skills ?? []), ...lacking]
    const done = `Added ${lacking.join(', ')} to the skills of ${id}.`
    add(`${quote(id)} lacks the skills ${quote(lacking)}`, done, () => client.amend({ id, skills }))
  }
  return gaps
}
