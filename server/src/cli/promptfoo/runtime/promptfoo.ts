// Built as `promptfoo.cjs`, which `forge import` puts beside a suite. It needs only Node, and Forge never runs it itself.
export { createAgent, echoProvider, execProvider, javascriptProvider, pythonProvider } from './agents.ts'
export { httpProvider } from './http-provider.ts'
export { createScorers } from './scorers.ts'
export { invalid, javascript, python, pythonFile, requireEnv } from './user-code.ts'
