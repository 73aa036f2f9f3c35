import type { VNode } from 'preact'
import { useAction } from '../load.ts'
import { Disclosure } from './layout.tsx'

/** With a `summary`, the text is folded away beneath it. */
type CodeProps = { name: string; summary?: string }

/** Text to be read or copied exactly. Browsers offer no clipboard over plain HTTP, and then there is no button. */
export function Code({ text, name, summary }: CodeProps & { text: string }): VNode {
  const copying = useAction(() => navigator.clipboard.writeText(text).then(() => text))
  const code = (
    <div class="code">
      {isSecureContext && (
        <button type="button" aria-label={`Copy ${name}`} onClick={copying.start}>
          {copying.error ? 'Not copied' : copying.data === text ? 'Copied' : 'Copy'}
        </button>
      )}
      <pre>{text}</pre>
    </div>
  )
  return summary ? <Disclosure title={summary}>{code}</Disclosure> : code
}

export const Json = ({ value, ...props }: CodeProps & { value: unknown }): VNode => (
  <Code {...props} text={JSON.stringify(value, null, 2)} />
)
