apiVersion: v2
name: toolbus
description: Tool workers on NATS, an MCP bridge and an agent, with every step in one trace.
type: application
version: 0.1.0
appVersion: 0.1.0
