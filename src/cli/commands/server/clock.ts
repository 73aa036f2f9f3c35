import type { Command } from 'commander'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { plural, show } from '../../output.ts'

async function correctClock(options: JsonOption & { now?: string; reason?: string }): Promise<void> {
  const { now = new Date().toISOString(), reason } = options
  const corrected = await (await connect()).correctClock({ now, reason })
  const { log_index, first_index, at, dated_until } = corrected
  show(options, corrected, () => [
    `Entry ${log_index} corrected the clock: ${plural(log_index - first_index, 'entry', 'entries')} from entry ${first_index} on, dated up to ${dated_until}, will be read at ${at}.`,
    'Credentials that the registry signed meanwhile bear the wrong date, so issue them again.',
  ])
}

export function addClockCommand(program: Command): void {
  addCommand(program, 'correct-clock', 'read entries that were dated by a clock that was ahead at the present time', [
    'vouchlog correct-clock --reason "the time server was wrong"',
  ])
    .option('--now <time>', "the true time, which the server's clock must agree with (default: this machine's)")
    .option('--reason <text>', 'what went wrong')
    .action(correctClock)
}
