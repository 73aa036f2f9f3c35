// A user's empty project, in which this run's build is the installed package.
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inject } from 'vitest'
import { cliPath } from './cli.ts'
import { scratchFolder } from './registry.ts'

export function projectWithPackage() {
  const project = scratchFolder()
  const inside = (path) => join(project, 'node_modules', path)
  for (const folder of ['vouchlog', '.bin']) mkdirSync(inside(folder), { recursive: true })
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }')
  copyFileSync(new URL('../../package.json', import.meta.url), inside('vouchlog/package.json'))
  symlinkSync(inject('dist'), inside('vouchlog/dist'))
  symlinkSync(cliPath(), inside('.bin/vouchlog'))
  return project
}
