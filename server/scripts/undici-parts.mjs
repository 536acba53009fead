// @ts-nocheck These files have no types of their own.
// Stands for `undici` in the bundle. Its main file also loads fetch, WebSocket, caches and mocks.
export { default as buildConnector } from 'undici/lib/core/connect.js'
export { default as Agent } from 'undici/lib/dispatcher/agent.js'
export { default as Pool } from 'undici/lib/dispatcher/pool.js'
