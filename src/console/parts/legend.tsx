import type { VNode } from 'preact'

export function Legend({ items }: { items: [mark: string, text: string][] }): VNode {
  return (
    <ul class="legend">
      {items.map(([mark, text]) => (
        <li key={mark}>
          <i class={`key-${mark}`} />
          {text}
        </li>
      ))}
    </ul>
  )
}
