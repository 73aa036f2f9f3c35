import type { VNode } from 'preact'
import { useAttempt } from '../load.ts'

/** Text to be read or taken exactly. Browsers offer no clipboard over plain HTTP, and then there is no button. */
export function Code({ text, name }: { text: string; name: string }): VNode {
  const copying = useAttempt(() => navigator.clipboard.writeText(text).then(() => text))
  return (
    <div class="code">
      {isSecureContext && (
        <button type="button" aria-label={`Copy ${name}`} onClick={copying.attempt}>
          {copying.error ? 'Not copied' : copying.data === text ? 'Copied' : 'Copy'}
        </button>
      )}
      <pre>{text}</pre>
    </div>
  )
}

export const Json = ({ value, name }: { value: unknown; name: string }): VNode => (
  <Code name={name} text={JSON.stringify(value, null, 2)} />
)

export const Folded = ({ title, children }: { title: string; children: VNode }): VNode => (
  <details>
    <summary>{title}</summary>
    {children}
  </details>
)
