# yaml-language-server: $schema=./node_modules/toolbus/dist/toolbus.schema.json
assistants:
  - name: helpdesk
    prompt: You work at a help desk. Look a ticket up before you say anything about it.
    tools: ["ticket_*"]

workers:
  desk: { module: ./tools.ts }
