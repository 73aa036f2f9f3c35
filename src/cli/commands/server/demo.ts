import type { Command } from 'commander'
import { addCommand, asPort } from '../../command.ts'

export function addDemoCommand(program: Command): void {
  addCommand(program, 'demo', 'see it all work, on a throw-away registry', ['vouchlog demo', 'vouchlog demo --serve'])
    .option('--serve', 'fill the registry with weeks of history, and leave it running for the console')
    .option('--port <number>', 'the port; 0 takes a free one', asPort, 0)
    .action(async (options) => (await import('../../demo/run.ts')).runDemo(options))
}
