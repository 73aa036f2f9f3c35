import type { Command } from 'commander'

export function addContractCommands(_program: Command): void {}
