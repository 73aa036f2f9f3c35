import './jitless.ts'
import { render } from 'preact'
import { LocationProvider } from 'preact-iso/router'
import { App } from './app.tsx'

render(
  <LocationProvider scope={/^\/($|\?|console\/)/}>
    <App />
  </LocationProvider>,
  document.body,
)
