FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY sdk/package.json sdk/
COPY server/package.json server/
COPY web/package.json web/
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && mkdir /packed && npm pack --ignore-scripts --pack-destination /packed

FROM node:24-bookworm-slim
RUN --mount=from=build,source=/packed,target=/packed \
    npm install --global --ignore-scripts --no-audit --no-fund /packed/broks-forge-*.tgz \
    && npm cache clean --force \
    && install -d -o node -g node -m 700 /var/lib/broks-forge
# A worker answers /readyz where a server does, so one health check serves both.
ENV NODE_ENV=production FORGE_DATA_DIR=/var/lib/broks-forge FORGE_WORKER_HEALTH_ADDRESS=0.0.0.0:4000
# The user "node", by number, which is what Kubernetes needs in order to see that it is not root.
USER 1000:1000
WORKDIR /home/node
EXPOSE 4000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["node", "-e", "fetch('http://127.0.0.1:4000/readyz').then(({ ok }) => process.exit(ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["forge"]
CMD ["serve", "--host", "0.0.0.0", "--port", "4000"]
