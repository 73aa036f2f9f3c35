import { readFileSync } from 'node:fs'
import type { Plugin } from 'esbuild'

/** esbuild can drop the unused parts of zod, such as its sixty locales, only from a namespace import. */
export const shakeZod: Plugin = {
  name: 'shake-zod',
  setup({ onLoad }) {
    onLoad({ filter: /[\\/]src[\\/].*\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("import { z } from 'zod'", "import * as z from 'zod'"),
      loader: 'ts',
    }))
  },
}
