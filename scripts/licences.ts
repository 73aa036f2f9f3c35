import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { Metafile } from 'esbuild'

export const NOTICES_FILE = 'THIRD-PARTY-LICENSES.txt'

/** The folders of the packages whose code is in a bundle. */
export function bundledPackages({ inputs }: Metafile): string[] {
  const folders = Object.keys(inputs).flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [])
  return [...new Set(folders)].sort()
}

export function licenceNotices(bundle: Metafile): string {
  const notices = bundledPackages(bundle).map((folder) => {
    const path = fileURLToPath(new URL(`../${folder}/`, import.meta.url))
    const read = (file: string): string => readFileSync(path + file, 'utf8')
    const { name, version, license } = JSON.parse(read('package.json'))
    const files = readdirSync(path).filter((file) => /^(licen[cs]e|notice)/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n')
  })
  return notices.join(`\n${'-'.repeat(80)}\n`)
}
