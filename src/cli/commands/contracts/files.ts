// Contracts and trust budgets in files.
import type { Contract, TrustBudget } from '../../../contracts/document/model.ts'
import { fail, within } from '../../../protocol/errors.ts'

async function readJson(path: string): Promise<{ name: string; value: unknown }> {
  const { nameOf, readText } = await import('../../input.ts')
  const { parseJson } = await import('../../../protocol/parse.ts')
  return { name: nameOf(path), value: parseJson(await readText(path), nameOf(path)) }
}

/** Each file holds one contract, or a list of them. */
export async function readContracts(paths: string[]): Promise<{ names: string[]; contracts: Contract[] }> {
  const { readContract } = await import('../../../contracts/index.ts')
  const names: string[] = []
  const contracts: Contract[] = []
  for (const path of paths) {
    const { name, value } = await readJson(path)
    const documents = [value].flat()
    if (documents.length === 0) fail('INVALID_FILE', `${name} holds an empty list, and no contract`)
    for (const [place, document] of documents.entries()) {
      const where = Array.isArray(value) ? `${name}[${place}]` : name
      names.push(where)
      contracts.push(within(where, () => readContract(document)))
    }
  }
  return { names, contracts }
}

export async function readOneContract(path: string): Promise<Contract> {
  const { contracts } = await readContracts([path])
  if (contracts.length > 1)
    fail('INVALID_FILE', `${path} holds ${contracts.length} contracts: give one, or compose them`)
  return contracts[0] as Contract
}

export async function readBudget(path: string): Promise<TrustBudget> {
  const { readTrustBudget } = await import('../../../contracts/index.ts')
  const { name, value } = await readJson(path)
  return within(name, () => readTrustBudget(value))
}
