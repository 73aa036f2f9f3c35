// What commands share in how they are declared.
import { type Command, InvalidArgumentError } from 'commander'

export interface JsonOption {
  json?: boolean
}

/** A subcommand with `--json`, and examples under its help. */
export function addCommand(parent: Command, usage: string, summary: string, examples: string[]): Command {
  return parent
    .command(usage)
    .description(summary)
    .option('--json', 'print JSON instead of text')
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`)
}

export function asNumber(text: string): number {
  if (/^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a number, such as 0.85.')
}

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]
