import type { Command } from 'commander'
import { addCommand, asPort } from '../../command.ts'

export function addProxyCommand(program: Command): void {
  addCommand(program, 'proxy', "route calls in OpenAI's and Anthropic's APIs, with a skill as the model", [
    'vouchlog proxy --demo',
    'vouchlog proxy --config proxy.yaml --register',
    'VOUCHLOG_URL=https://trust.example vouchlog proxy --config proxy.yaml --host 0.0.0.0',
  ])
    .option('--config <file>', 'the delegates and skills, in YAML or JSON')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 takes a free one', asPort, 8789)
    .option('--register', "add the file's delegates and skills that the registry lacks; needs an admin's key")
    .option('--demo', "serve two stand-in models instead of a file, and write a router's key to demo-router.key")
    .action(async (options) => (await import('./run-proxy.ts')).runProxy(options))
}
