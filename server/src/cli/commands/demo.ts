import { DEMO } from '@broks-forge/sdk/client/operations'
import { withServer } from '../connect.ts'
import { printNote } from '../output/terminal.ts'

export const demoCommand = ({ project }: { project: string }) =>
  withServer(async ({ client, ownJobs }) => {
    printNote('Running the example agents through their versions…')
    const { slug, url, evaluationJobs } = (await client.query(DEMO, { project })).createDemo
    const how = ownJobs.size > 0 ? 'Start `forge serve`, then open' : 'Open'
    console.log(`Ran ${evaluationJobs.totalCount} jobs in the project "${slug}". ${how} ${url}`)
  })
