FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/migrations migrations
COPY --from=build /app/dist dist
RUN chmod +x dist/cli.js && ln -s /app/dist/cli.js /usr/local/bin/vouchlog \
  && install -d -o node -g node -m 700 /data /keys
ENV NODE_ENV=production
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
# Apart, so that restoring the data never rolls back the record of checkpoints.
VOLUME ["/data", "/keys"]
EXPOSE 8787
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:8787/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["vouchlog"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data", "--keys", "/keys"]
