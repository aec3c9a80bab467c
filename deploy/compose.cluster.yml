# Three NATS nodes, three copies of all stored data, and two bridges. From the repository's root:
#   docker compose -f docker-compose.yml -f deploy/compose.cluster.yml up
#
# Only Compose reads this:
#   TOOLBUS_SECOND_BRIDGE_PORT   Where the second bridge is published.

x-node: &node
  extends: { file: docker-compose.yml, service: nats }
  command:
    - --config=/etc/nats/cluster.conf
    - --user=toolbus
    - --pass=${NATS_PASSWORD:-toolbus-development}
    - --cluster_name=toolbus
    - --cluster=nats://toolbus:${NATS_PASSWORD:-toolbus-development}@0.0.0.0:6222
    - "--routes=nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats:6222,\
      nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats-2:6222,\
      nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats-3:6222"

x-config: &config ./deploy/nats-cluster.conf:/etc/nats/cluster.conf:ro

x-client: &client
  environment:
    # The first address's credentials serve for all.
    NATS_URL: nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats:4222,nats://nats-2:4222,nats://nats-3:4222
    TOOLBUS_STORAGE_REPLICAS: 3
  depends_on:
    nats-2: { condition: service_healthy }
    nats-3: { condition: service_healthy }

services:
  # A lone server's data cannot join a cluster, so the first node leaves the `nats` volume alone.
  nats:
    <<: *node
    environment: { NODE_NAME: nats-1 }
    volumes: [nats-1:/data, *config]

  nats-2:
    <<: *node
    environment: { NODE_NAME: nats-2 }
    volumes: [nats-2:/data, *config]

  nats-3:
    <<: *node
    environment: { NODE_NAME: nats-3 }
    volumes: [nats-3:/data, *config]

  mcp-bridge: *client

  mcp-bridge-2:
    <<: *client
    extends: { file: docker-compose.yml, service: mcp-bridge }
    build: !reset null
    ports: !override ["127.0.0.1:${TOOLBUS_SECOND_BRIDGE_PORT:-8702}:8700"]
    # The orchestrator finds both bridges under one name.
    networks:
      default: { aliases: [mcp-bridge] }

  orchestrator: *client
  weather-worker: *client
  attractions-worker: *client
  itinerary-worker: *client
  orders-worker: *client

volumes:
  nats-1:
  nats-2:
  nats-3:
