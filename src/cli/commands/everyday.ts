import type { Command } from 'commander'

export function addEverydayCommands(_program: Command): void {}
