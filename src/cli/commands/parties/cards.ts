import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import { addCommand, collect } from '../../command.ts'
import { connect } from '../../connect.ts'
import { jsonLines, print } from '../../output.ts'

async function agentCard(given?: string): Promise<void> {
  const client = await connect()
  const me = given === undefined ? await client.whoami() : undefined
  if (me && me.role !== 'delegate') fail('INVALID_REQUEST', 'name the delegate: vouchlog agent-card ID')
  print(jsonLines(await client.getAgentCard({ id: me?.id ?? (given as string) })))
}

export function addCardCommands(program: Command): void {
  addCommand(
    program,
    'register <cards...>',
    'register delegates from A2A agent cards or LDP identity cards: files or URLs',
    [
      'vouchlog register card.json',
      'vouchlog register cards/*.json --skill travel-booking',
      'vouchlog register https://agent.example.com --id planner --model-version 2027.01 --key planner.jwk',
    ],
  )
    .option('--id <id>', "the delegate's id (default: an LDP card's delegate_id, else the card's name)")
    .option('--model-version <version>', "the model behind it (default: an LDP card's, else the one it has now)")
    .option('--skill <skill>', 'also put it in this pool; may be repeated', collect)
    .option('--owner <owner>', 'who gains when it does well (default: itself)')
    .option('--key <key>', 'the key that must have signed this card and later ones: a JWK or PEM file, or a did:key')
    .option('--replace', 'let the card take over its id although its endpoint, key or trust domain differs')
    .action(async (cards, options) => (await import('./register.ts')).register(cards, options))

  addCommand(program, 'agent-card [id]', "print a delegate's A2A agent card, with its attestations in an extension", [
    'vouchlog agent-card planner > .well-known/agent-card.json',
  ]).action(agentCard)
}
