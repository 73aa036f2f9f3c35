// Agreeing a contract: one offer against a trust budget, or several bids against each other.
import type { Command } from 'commander'
import { addCommand, asNumber, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asScore, indented, jsonLines, table } from '../../output.ts'
import { readBudget, readContracts, readOneContract } from './files.ts'
import { showRegistered } from './registered.ts'

interface NegotiationOptions extends JsonOption {
  budget?: string
  dryRun?: boolean
}

const OUTCOMES = {
  accept: 'Accept: the offer is within the budget.',
  counter: 'Counter: the offer asks too much, and may be renegotiated.',
  decline: 'Decline.',
}

async function negotiateOffer(path: string, options: NegotiationOptions & { budget: string }): Promise<void> {
  const { negotiate } = await import('../../../contracts/index.ts')
  const result = negotiate(await readOneContract(path), await readBudget(options.budget), Date.now())
  // A counter-offer is not agreed until the other side accepts it.
  const isAgreed = result.outcome === 'accept' && !options.dryRun
  const registered = isAgreed ? await (await connect()).registerContract(result.contract) : undefined
  showRegistered(options, { ...result, registered }, registered, [
    OUTCOMES[result.outcome],
    indented(result.reasons.map(({ place, reason }) => `${place}: ${reason}`)),
    result.outcome === 'counter' && ['', jsonLines(result.contract)],
  ])
  if (result.outcome === 'decline') process.exitCode = 1
}

async function auctionBids(
  paths: string[],
  options: NegotiationOptions & { skill: string; minQuality: number },
): Promise<void> {
  const { holdAuction } = await import('../../../client/contracts.ts')
  const { skill, minQuality: min_quality, dryRun } = options
  const { names, contracts } = await readContracts(paths)
  const budget = options.budget === undefined ? undefined : await readBudget(options.budget)
  const result = await holdAuction(await connect(), contracts, { skill, min_quality, budget, dryRun })
  const rows = [
    ...result.ranked.map(({ bid, delegate_id, quality_low }, place) => [
      names[bid],
      delegate_id,
      asScore(quality_low),
      place === 0 ? 'wins' : 'capable, but outbid',
    ]),
    ...result.excluded.map(({ bid, delegate_id, reason }) => [names[bid], delegate_id, undefined, reason]),
  ]
  showRegistered(options, result, result.registered, [
    table(['BID', 'BIDDER', 'TRUST', 'RESULT'], rows),
    result.ranked.length === 0 && ['', 'No bid can win.'],
  ])
  if (result.ranked.length === 0) process.exitCode = 1
}

export function addNegotiationCommands(group: Command): void {
  addCommand(group, 'negotiate <offer>', 'accept, counter or decline an offer; one that is accepted is logged', [
    'vouchlog contract negotiate offer.json --budget budget.json',
    'vouchlog contract negotiate offer.json --budget budget.json --json | jq .contract > counter.json',
  ])
    .requiredOption('--budget <file>', "the most that you will grant, in a contract's own fields")
    .option('--dry-run', 'log nothing; needs no server')
    .action(negotiateOffer)

  addCommand(group, 'auction <bids...>', 'the capable bidder that asks the least trust wins, and its bid is logged', [
    'vouchlog contract auction bids/*.json --skill security-scan --min-quality 0.8',
  ])
    .requiredOption('--skill <skill>', 'the skill whose evidence decides who is capable')
    .requiredOption('--min-quality <score>', 'the trust score that a bidder needs, from 0 to 1', asNumber)
    .option('--budget <file>', 'a trust budget that every bid must keep to')
    .option('--dry-run', 'log nothing')
    .action(auctionBids)
}
