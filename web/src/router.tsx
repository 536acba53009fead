import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  redirect,
  type AnyRoute,
  type RouteComponent,
} from '@tanstack/react-router'
import { explainChunkLoadError, fetchServer } from './api/fetch-server.ts'
import { getAccessToken } from './api/session.ts'
import { LoadError, Skeleton } from './ui/layout/query-boundary.tsx'
import { NotFound } from './ui/layout/page.tsx'
import type { UrlState } from './ui/navigation/url-state.ts'

const lazy: typeof lazyRouteComponent = (load, name) =>
  lazyRouteComponent(() => load().catch(explainChunkLoadError), name)

const reloadOnceUp = () => fetchServer('/healthz').then(() => location.reload())

const root = createRootRoute({ validateSearch: (search) => search as UrlState })

const signedIn = createRoute({
  getParentRoute: () => root,
  id: 'app',
  async beforeLoad({ location }) {
    if (!(await getAccessToken()))
      throw redirect({ to: '/sign-in', search: location.href === '/' ? {} : { next: location.href } })
  },
  component: lazy(() => import('./pages/shell/shell.tsx'), 'Shell'),
})

/** Makes the routes under `parent`. Each loads its module when it is first shown, and renders the export `name`. */
const routesUnder =
  <Parent extends AnyRoute>(parent: Parent) =>
  <Path extends string, Module extends object>(path: Path, load: () => Promise<Module>, name: keyof Module) =>
    createRoute({ getParentRoute: () => parent, path, component: lazy(load, name) as RouteComponent })
const publicPage = routesUnder(root)
const page = routesUnder(signedIn)

const routeTree = root.addChildren([
  publicPage('/sign-in', () => import('./pages/account/sign-in.tsx'), 'SignInPage'),
  publicPage('/sign-up', () => import('./pages/account/sign-up.tsx'), 'SignUpPage'),
  publicPage('/set-up', () => import('./pages/account/sign-up.tsx'), 'SetUpPage'),
  publicPage('/invitation', () => import('./pages/account/invitation.tsx'), 'InvitationPage'),
  publicPage('/forgot-password', () => import('./pages/account/recovery.tsx'), 'ForgotPasswordPage'),
  publicPage('/reset-password', () => import('./pages/account/recovery.tsx'), 'ResetPasswordPage'),
  publicPage('/verify-email', () => import('./pages/account/recovery.tsx'), 'VerifyEmailPage'),
  signedIn.addChildren([
    page('/', () => import('./pages/shell/home.tsx'), 'HomePage'),
    page('/open/$id', () => import('./pages/shell/open-id.tsx'), 'OpenIdPage'),
    page('/account', () => import('./pages/account/account.tsx'), 'AccountPage'),
    page('/projects', () => import('./pages/settings/projects.tsx'), 'ProjectsPage'),
    page('/platform', () => import('./pages/settings/platform.tsx'), 'PlatformTargetsPage'),
    page('/o/$org', () => import('./pages/settings/organization.tsx'), 'OrganizationPage'),
    page('/p/$org/$project', () => import('./pages/overview/overview.tsx'), 'OverviewPage'),
    page('/p/$org/$project/settings', () => import('./pages/settings/project.tsx'), 'ProjectSettingsPage'),
    page('/p/$org/$project/evaluations', () => import('./pages/evaluations/evaluations.tsx'), 'EvaluationsPage'),
    page('/p/$org/$project/evaluations/$id', () => import('./pages/evaluations/job.tsx'), 'JobPage'),
    page(
      '/p/$org/$project/evaluations/$id/investigation',
      () => import('./pages/investigation/investigation.tsx'),
      'InvestigationPage',
    ),
    page('/p/$org/$project/brok', () => import('./pages/brok/brok.tsx'), 'BrokPage'),
    page('/p/$org/$project/gallery', () => import('./pages/gallery/gallery.tsx'), 'GalleryPage'),
    page('/p/$org/$project/compare/$id', () => import('./pages/compare/compare.tsx'), 'ComparePage'),
    page('/p/$org/$project/checks', () => import('./pages/compare/checks.tsx'), 'RegressionChecksPage'),
    page('/p/$org/$project/checks/$id', () => import('./pages/compare/check.tsx'), 'RegressionCheckPage'),
    page('/p/$org/$project/benchmarks', () => import('./pages/benchmarks/benchmarks.tsx'), 'BenchmarksPage'),
    page('/p/$org/$project/benchmarks/$id', () => import('./pages/benchmarks/benchmark.tsx'), 'BenchmarkPage'),
    page('/p/$org/$project/analytics', () => import('./pages/analytics/analytics.tsx'), 'AnalyticsPage'),
    page('/p/$org/$project/advisor', () => import('./pages/advisor/advisor.tsx'), 'AdvisorPage'),
    page('/p/$org/$project/patterns', () => import('./pages/patterns/patterns.tsx'), 'PatternsPage'),
    page('/p/$org/$project/reports', () => import('./pages/reports/reports.tsx'), 'ReportsPage'),
    page('/p/$org/$project/providers', () => import('./pages/providers/providers.tsx'), 'ProvidersPage'),
    page('/p/$org/$project/providers/$id', () => import('./pages/providers/provider.tsx'), 'ProviderPage'),
    page('/p/$org/$project/registry', () => import('./pages/registry/registry.tsx'), 'RegistryPage'),
    page('/p/$org/$project/knowledge', () => import('./pages/registry/decisions.tsx'), 'DecisionsPage'),
    page('/p/$org/$project/graph', () => import('./pages/graph/graph.tsx'), 'GraphPage'),
    page('/p/$org/$project/record/$id', () => import('./pages/record/record.tsx'), 'RecordPage'),
    page('/p/$org/$project/history/$item/$agent', () => import('./pages/record/item-history.tsx'), 'ItemHistoryPage'),
    page('/p/$org/$project/$kind', () => import('./pages/artifacts/artifacts.tsx'), 'ArtifactsPage'),
    page('/p/$org/$project/$kind/$id', () => import('./pages/artifacts/artifact.tsx'), 'ArtifactPage'),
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
  defaultNotFoundComponent: () => <NotFound what="page" />,
  defaultErrorComponent: ({ error }) => <LoadError error={error} retry={reloadOnceUp} />,
})

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router
  }
}
