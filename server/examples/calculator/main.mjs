// Runs the agent by itself: node main.mjs [PORT]
import { createCalculator } from './server.mjs'

const port = Number(process.argv[2] ?? 4100)
createCalculator().listen(port, '127.0.0.1', () => console.log(`The calculator is at http://127.0.0.1:${port}/`))
