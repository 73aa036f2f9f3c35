// The contract functions. Their schema, CEL and pattern libraries load on first use, so each returns a promise.
import type * as Library from '../contracts/index.ts'
import { LdpError, within } from '../protocol/errors.ts'
import type { Reply } from '../protocol/routes/index.ts'
import type { Client } from './client.ts'

type Contract = Library.Contract

let loading: Promise<typeof Library> | undefined

/** The whole library, whose functions are synchronous and take contracts that `readContract` has read. */
export function loadContracts(): Promise<typeof Library> {
  loading ??= import('../contracts/index.ts')
  return loading
}

/** Reads a contract of either kind, or refuses it, naming the place. */
export const readContract = async (document: unknown): Promise<Contract> =>
  (await loadContracts()).readContract(document)

async function readAll(name: string, documents: readonly unknown[]): Promise<Contract[]> {
  const library = await loadContracts()
  return documents.map((document, place) => within(`${name}[${place}]`, () => library.readContract(document)))
}

/** One contract for a chain, first delegator first. */
export const compose = async (chain: readonly unknown[]): Promise<Contract> =>
  (await loadContracts()).compose(await readAll('contracts', chain))

/** The static checks of a contract, or of a chain of them. */
export const checkChain = async (
  chain: readonly unknown[],
  options?: Library.StaticOptions,
): Promise<ReturnType<typeof Library.checkChain>> =>
  (await loadContracts()).checkChain(await readAll('contracts', chain), options)

/** Weighs an offer against a trust budget, and accepts, counters or declines. */
export async function negotiate(offer: unknown, budget: unknown, now = Date.now()): Promise<Library.Negotiation> {
  const library = await loadContracts()
  return library.negotiate(library.readContract(offer), library.readTrustBudget(budget), now)
}

export interface AuctionOptions extends Pick<Library.AuctionRules, 'evidence' | 'min_quality'> {
  budget?: unknown
  now?: number
}

/** Ranks the capable bids, least trust first. Each bid is a contract that names its bidder as the delegatee. */
export async function auction(bids: readonly unknown[], options: AuctionOptions): Promise<Library.Auction> {
  const library = await loadContracts()
  const { budget = {}, now = Date.now() } = options
  return library.auction(await readAll('bids', bids), { ...options, budget: library.readTrustBudget(budget), now })
}

/** An auction in which the registry's evidence for `skill` decides who is capable. The winning bid is logged. */
export async function holdAuction(
  client: Client,
  bids: readonly unknown[],
  { skill, dryRun, ...options }: Omit<AuctionOptions, 'evidence'> & { skill: string; dryRun?: boolean },
): Promise<Library.Auction & { registered?: Reply<'registerContract'> }> {
  const bidders = new Set((await readAll('bids', bids)).flatMap(({ parties }) => parties?.delegatee ?? []))
  const evidence = []
  for (const id of bidders) {
    try {
      evidence.push(...(await client.rank({ skill, delegates: [id] })).delegates)
    } catch (error) {
      // A bidder that the registry does not know has no evidence, which loses it the auction and nobody else.
      if (!(error instanceof LdpError && error.code === 'UNKNOWN_DELEGATE')) throw error
    }
  }
  const result = await auction(bids, { ...options, evidence })
  const [winner] = result.ranked
  return winner && !dryRun ? { ...result, registered: await client.registerContract(winner.contract) } : result
}
