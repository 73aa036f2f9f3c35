import type { VNode } from 'preact'

/** Each text maps to the classes of its mark: a shape and, unless it has the accent colour, a tone. */
export function Legend({ of }: { of: Record<string, string> }): VNode {
  return (
    <ul class="legend">
      {Object.entries(of).map(([text, mark]) => (
        <li key={mark}>
          <i class={mark} />
          {text}
        </li>
      ))}
    </ul>
  )
}
