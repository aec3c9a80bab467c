# yaml-language-server: $schema=./node_modules/toolbus/dist/toolbus.schema.json
workers:
  desk: { module: ./tools.ts }
