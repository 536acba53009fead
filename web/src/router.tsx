import { createRootRoute, createRoute, createRouter, lazyRouteComponent, redirect } from '@tanstack/react-router'
import { explainMissingScript, reach } from './api/reach.ts'
import { accessToken } from './api/session.ts'
import { Failure, Skeleton } from './ui/loaded.tsx'
import { Missing } from './ui/page.tsx'
import type { UrlState } from './ui/url-state.ts'

const lazy: typeof lazyRouteComponent = (load, name) =>
  lazyRouteComponent(() => load().catch(explainMissingScript), name)

const reloadOnceUp = () => reach('/healthz').then(() => location.reload())

const root = createRootRoute({ validateSearch: (search) => search as UrlState })

const signedIn = createRoute({
  getParentRoute: () => root,
  id: 'app',
  async beforeLoad({ location }) {
    if (!(await accessToken()))
      throw redirect({ to: '/sign-in', search: location.href === '/' ? {} : { next: location.href } })
  },
  component: lazy(() => import('./pages/shell/shell.tsx'), 'Shell'),
})

const open = <Path extends string>(path: Path, component: ReturnType<typeof lazy>) =>
  createRoute({ getParentRoute: () => root, path, component })
const page = <Path extends string>(path: Path, component: ReturnType<typeof lazy>) =>
  createRoute({ getParentRoute: () => signedIn, path, component })

const routeTree = root.addChildren([
  open(
    '/sign-in',
    lazy(() => import('./pages/account/sign-in.tsx'), 'SignIn'),
  ),
  open(
    '/sign-up',
    lazy(() => import('./pages/account/sign-up.tsx'), 'SignUp'),
  ),
  open(
    '/set-up',
    lazy(() => import('./pages/account/sign-up.tsx'), 'SetUp'),
  ),
  open(
    '/invitation',
    lazy(() => import('./pages/account/invitation.tsx'), 'Invitation'),
  ),
  open(
    '/forgot-password',
    lazy(() => import('./pages/account/recovery.tsx'), 'ForgotPassword'),
  ),
  open(
    '/reset-password',
    lazy(() => import('./pages/account/recovery.tsx'), 'ResetPassword'),
  ),
  open(
    '/verify-email',
    lazy(() => import('./pages/account/recovery.tsx'), 'VerifyEmail'),
  ),
  signedIn.addChildren([
    page(
      '/',
      lazy(() => import('./pages/shell/home.tsx'), 'Home'),
    ),
    page(
      '/open/$id',
      lazy(() => import('./pages/shell/open-id.tsx'), 'OpenId'),
    ),
    page(
      '/account',
      lazy(() => import('./pages/account/account.tsx'), 'Account'),
    ),
    page(
      '/projects',
      lazy(() => import('./pages/settings/projects.tsx'), 'Projects'),
    ),
    page(
      '/platform',
      lazy(() => import('./pages/settings/platform.tsx'), 'Platform'),
    ),
    page(
      '/o/$org',
      lazy(() => import('./pages/settings/organization.tsx'), 'Organization'),
    ),
    page(
      '/p/$org/$project',
      lazy(() => import('./pages/overview/overview.tsx'), 'Overview'),
    ),
    page(
      '/p/$org/$project/settings',
      lazy(() => import('./pages/settings/project.tsx'), 'ProjectSettings'),
    ),
    page(
      '/p/$org/$project/evaluations',
      lazy(() => import('./pages/evaluations/evaluations.tsx'), 'Evaluations'),
    ),
    page(
      '/p/$org/$project/evaluations/$id',
      lazy(() => import('./pages/evaluations/job.tsx'), 'Job'),
    ),
    page(
      '/p/$org/$project/evaluations/$id/investigation',
      lazy(() => import('./pages/investigation/investigation.tsx'), 'Investigation'),
    ),
    page(
      '/p/$org/$project/brok',
      lazy(() => import('./pages/brok/brok.tsx'), 'Brok'),
    ),
    page(
      '/p/$org/$project/gallery',
      lazy(() => import('./pages/gallery/gallery.tsx'), 'Gallery'),
    ),
    page(
      '/p/$org/$project/compare/$id',
      lazy(() => import('./pages/compare/compare.tsx'), 'Compare'),
    ),
    page(
      '/p/$org/$project/checks',
      lazy(() => import('./pages/compare/checks.tsx'), 'Checks'),
    ),
    page(
      '/p/$org/$project/checks/$id',
      lazy(() => import('./pages/compare/check.tsx'), 'Check'),
    ),
    page(
      '/p/$org/$project/benchmarks',
      lazy(() => import('./pages/benchmarks/benchmarks.tsx'), 'Benchmarks'),
    ),
    page(
      '/p/$org/$project/benchmarks/$id',
      lazy(() => import('./pages/benchmarks/benchmark.tsx'), 'Benchmark'),
    ),
    page(
      '/p/$org/$project/analytics',
      lazy(() => import('./pages/analytics/analytics.tsx'), 'Analytics'),
    ),
    page(
      '/p/$org/$project/advisor',
      lazy(() => import('./pages/advisor/advisor.tsx'), 'Advisor'),
    ),
    page(
      '/p/$org/$project/patterns',
      lazy(() => import('./pages/patterns/patterns.tsx'), 'Patterns'),
    ),
    page(
      '/p/$org/$project/reports',
      lazy(() => import('./pages/reports/reports.tsx'), 'Reports'),
    ),
    page(
      '/p/$org/$project/providers',
      lazy(() => import('./pages/providers/providers.tsx'), 'Providers'),
    ),
    page(
      '/p/$org/$project/providers/$id',
      lazy(() => import('./pages/providers/provider.tsx'), 'Provider'),
    ),
    page(
      '/p/$org/$project/registry',
      lazy(() => import('./pages/registry/registry.tsx'), 'Registry'),
    ),
    page(
      '/p/$org/$project/knowledge',
      lazy(() => import('./pages/registry/knowledge.tsx'), 'KnowledgeList'),
    ),
    page(
      '/p/$org/$project/graph',
      lazy(() => import('./pages/graph/graph.tsx'), 'Graph'),
    ),
    page(
      '/p/$org/$project/record/$id',
      lazy(() => import('./pages/record/record.tsx'), 'DerivedObject'),
    ),
    page(
      '/p/$org/$project/history/$item/$agent',
      lazy(() => import('./pages/record/item-history.tsx'), 'ItemHistory'),
    ),
    page(
      '/p/$org/$project/$kind',
      lazy(() => import('./pages/artifacts/artifacts.tsx'), 'Artifacts'),
    ),
    page(
      '/p/$org/$project/$kind/$id',
      lazy(() => import('./pages/artifacts/artifact.tsx'), 'Artifact'),
    ),
  ]),
])

export const router = createRouter({
  routeTree,
  defaultPreload: 'intent',
  pathParamsAllowedCharacters: [':'],
  scrollToTopSelectors: ['main'],
  // One page must not show the data or the half-typed form of the one before.
  defaultRemountDeps: ({ params, routeId }) => (routeId === '/app' ? undefined : params),
  // Every value is text. The router's own format would turn a search for "42" into a number.
  parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
  stringifySearch(search) {
    const query = String(new URLSearchParams(Object.entries(search).filter(([, value]) => value !== undefined)))
    return query && `?${query.replaceAll('%3A', ':')}`
  },
  defaultPendingComponent: Skeleton,
  defaultNotFoundComponent: () => <Missing what="page" />,
  defaultErrorComponent: ({ error }) => <Failure error={error} retry={reloadOnceUp} />,
})

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router
  }
}
