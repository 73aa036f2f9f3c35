import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import { addBareCommand } from '../../command.ts'
import { connect } from '../../connect.ts'

async function mcp(): Promise<void> {
  if (!process.env.VOUCHLOG_API_KEY?.trim()) {
    fail('UNAUTHENTICATED', 'an agent needs a key of its own: `vouchlog enrol ID --role router` makes one')
  }
  const { serveOnStdio } = await import('../../../mcp/server.ts')
  await serveOnStdio(await connect({ lendAdminKey: false }))
}

export function addMcpCommand(program: Command): void {
  addBareCommand(program, 'mcp', "serve MCP tools on stdio, within the role of VOUCHLOG_API_KEY's holder", [
    'VOUCHLOG_API_KEY=$ROUTER_KEY vouchlog mcp',
  ]).action(mcp)
}
