import type { Command } from 'commander'
import { addCommand, asPort, type JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { untilStopped } from '../../node/stopping.ts'
import { show } from '../../output.ts'

async function gateway(skill: string, options: JsonOption & { port: number }): Promise<void> {
  const { startGateway } = await import('./gateway-server.ts')
  const client = await connect()
  const cards = await listAll(client.ldpIdentities, { skill }, (page) => page.cards)
  const stopped = untilStopped()
  const { url, addressOf, close } = await startGateway(client, options.port)
  const addresses = cards.filter(({ endpoint }) => endpoint !== '').map(({ delegate_id }) => addressOf(delegate_id))
  const heading = `The gateway is listening on ${url}. Give your LDP router these addresses in place of the delegates' own:`
  show(options, { url, addresses }, () => [heading, addresses])
  await stopped
  close()
}

export function addGatewayCommand(program: Command): void {
  addCommand(program, 'gateway <skill>', 'serve attested identity cards on loopback, for a router that speaks LDP', [
    'vouchlog gateway summarize',
  ])
    .option('--port <port>', 'the port; 0 takes any that is free', asPort, 8788)
    .action(gateway)
}
