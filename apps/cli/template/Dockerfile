# One image for every service; each container gives it a command.
FROM node:24.19.0-slim
WORKDIR /app
ENV NODE_ENV=production PATH=/app/node_modules/.bin:$PATH
COPY --chown=node:node package.json package-lock.json ./
COPY --chown=node:node vendor vendor
RUN npm ci --omit=dev
COPY --chown=node:node . .
USER node
ENTRYPOINT ["toolbus"]
