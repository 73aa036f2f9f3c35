// Tests run the command as it is shipped. Each run bundles its own copy.
import { rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { buildPackage } from '../../scripts/build.ts'

export default async function setup({ provide }) {
  const folder = fileURLToPath(new URL(`../../.build/${process.pid}`, import.meta.url))
  await buildPackage(folder)
  provide('dist', folder)
  return () => rmSync(folder, { recursive: true, force: true })
}
