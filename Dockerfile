FROM node:20.19.5-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && node scripts/keep-peers.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:20.19.5-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation fonts-noto-core \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/package.json /opt/perdure/
COPY --from=build /build/node_modules /opt/perdure/node_modules
COPY --from=build /build/dist /opt/perdure/dist
RUN ln -s /opt/perdure/dist/cli/main.js /usr/local/bin/perdure
USER node
WORKDIR /home/node
ENV NODE_ENV=production
ENTRYPOINT ["perdure"]
CMD ["--help"]
