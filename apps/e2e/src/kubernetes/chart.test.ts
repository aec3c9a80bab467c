import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "@toolbus/runtime";
import { installOnce, runProgram } from "@toolbus/testkit";
import { beforeAll, describe, expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { newMachine, ROOT } from "../fixtures.ts";

const CHART = join(ROOT, "deploy/helm");
const HELM = "kubernetes-helm=4.2.0";
const read = (path) => readFileSync(join(ROOT, path), "utf8");

const INGRESS = { enabled: true, host: "agent.example.com" };
const OIDC = { issuer: "https://login.example.com", audience: "https://agent.example.com/mcp" };
const EVERYTHING = {
  access: { requireKeys: true },
  ingress: { ...INGRESS, className: "nginx", tlsSecret: "tls" },
  networkPolicy: { enabled: true, natsClients: [{ ipBlock: { cidr: "192.0.2.0/24" } }] },
  nats: { nodes: 3 },
  secrets: { GOOGLE_API_KEY: "hunter2" },
  existingSecret: "mine",
  image: { repository: "registry:5000/toolbus", tag: 20_301_231, pullSecrets: ["registry"] },
  volumes: [{ name: "ca", configMap: { name: "ca" } }],
  volumeMounts: [{ name: "ca", mountPath: "/etc/ca" }],
  podAnnotations: { "prometheus.io/scrape": "true" },
  nodeSelector: { pool: "agents" },
  tolerations: [{ key: "agents", operator: "Exists" }],
  workers: { attractions: { replicas: 2, autoscaling: { maxReplicas: 5 } } },
};

let helm;

async function installHelm() {
  const folder = await installOnce(HELM.replace("=", "-"), (into) =>
    runProgram("micromamba", ["create", "-y", "-p", join(into, "env"), "-c", "conda-forge", HELM]),
  );
  return join(folder, "env/bin/helm");
}

const withValues = (values) => [CHART, "--values", newMachine().write("values.json", JSON.stringify(values))];

async function render(values = {}) {
  const text = await runProgram(helm, ["template", "toolbus", "--namespace=shop", ...withValues(values)]);
  const all = parseAllDocuments(text).flatMap((document) => {
    expect(document.errors).toEqual([]);
    return document.toJS() ?? [];
  });
  const ofKind = (...kinds) => all.filter(({ kind }) => kinds.includes(kind));
  const named = (kind, name) => ofKind(kind).find(({ metadata }) => metadata.name === `toolbus-${name}`);
  const container = (name) => named("Deployment", name).spec.template.spec.containers[0];
  const env = (name) => Object.fromEntries(container(name).env.map((one) => [one.name, one.value ?? one.valueFrom]));
  const commands = () => ofKind("Deployment").map(({ spec }) => spec.template.spec.containers[0].args.join(" "));
  return { all, ofKind, named, container, env, commands };
}

// `npm run test:chart` runs it, since it may have to install Helm.
describe.runIf(import.meta.env.MODE === "chart")("the Helm chart", () => {
  beforeAll(async () => {
    helm = await runProgram("helm", ["version"]).then(() => "helm", installHelm);
  });

  it("passes Helm's lint, with every option too", async () => {
    for (const values of [{}, EVERYTHING])
      expect(await runProgram(helm, ["lint", "--strict", ...withValues(values)])).toContain("0 chart(s) failed");
  });

  it("has the package's version, and runs Compose's images and commands", async () => {
    const { version } = JSON.parse(read("package.json"));
    expect(parse(read("deploy/helm/Chart.yaml"))).toMatchObject({ version, appVersion: version });
    const { nats, jaeger, prometheus: _, ...services } = parse(read("docker-compose.yml"), { merge: true }).services;
    const { ofKind, commands } = await render();
    const images = ofKind("StatefulSet").map(({ spec }) => spec.template.spec.containers[0].image);
    expect(images).toEqual([jaeger.image, nats.image]);
    const theirs = Object.keys(services).map((name) => services[name].command.join(" "));
    expect(new Set(commands())).toEqual(new Set(theirs));
  });

  it("confines, limits and probes every container, and lets a node be drained", async () => {
    const { ofKind } = await render(EVERYTHING);
    const pods = ofKind("Deployment", "StatefulSet").map(({ spec }) => spec.template.spec);
    expect(pods).toHaveLength(8);
    for (const pod of pods) {
      expect(pod).toMatchObject({ automountServiceAccountToken: false, enableServiceLinks: false });
      expect(pod.securityContext.runAsNonRoot).toBe(true);
      for (const { securityContext, resources } of [...pod.containers, ...(pod.initContainers ?? [])]) {
        expect(securityContext).toMatchObject({ readOnlyRootFilesystem: true, allowPrivilegeEscalation: false });
        expect(Object.keys(resources.limits)).toEqual(["cpu", "memory"]);
      }
      expect(Object.keys(pod.containers[0]).filter((key) => key.endsWith("Probe"))).toHaveLength(3);
    }
    expect(ofKind("PodDisruptionBudget").map(({ spec }) => spec.maxUnavailable)).toEqual(Array(7).fill(1));
  });

  it("passes on what a pod needs of its cluster", async () => {
    const { podAnnotations, nodeSelector, tolerations, volumes, volumeMounts } = EVERYTHING;
    const { named } = await render(EVERYTHING);
    expect(named("Deployment", "orders-worker").spec.template).toMatchObject({
      metadata: { annotations: podAnnotations },
      spec: {
        nodeSelector,
        tolerations,
        imagePullSecrets: [{ name: "registry" }],
        volumes: expect.arrayContaining(volumes),
        containers: [{ image: "registry:5000/toolbus:20301231", volumeMounts: expect.arrayContaining(volumeMounts) }],
      },
    });
  });

  it("gives the services settings that they accept", async () => {
    const { env } = await render({ ingress: INGRESS, access: { oidc: OIDC }, env: { TOOLBUS_MEMORY_BUDGET: 1e6 } });
    const { NATS_PASSWORD: _, ...variables } = env("orchestrator");
    expect(readSettings(variables)).toMatchObject({
      TOOLBUS_OPEN: false,
      TOOLBUS_OIDC_ISSUER: OIDC.issuer,
      TOOLBUS_MEMORY_BUDGET: 1e6,
      TOOLBUS_ALLOWED_HOSTS: expect.arrayContaining([
        "toolbus-mcp-bridge",
        "toolbus-orchestrator.shop.svc.cluster.local",
        INGRESS.host,
      ]),
    });
  });

  it("exposes nothing by default, and with an Ingress neither metrics, NATS nor Jaeger", async () => {
    expect((await render()).ofKind("Ingress")).toEqual([]);
    const { ofKind, env } = await render(EVERYTHING);
    expect(ofKind("Service").filter(({ spec }) => spec.type)).toEqual([]);
    expect(env("mcp-bridge")).toMatchObject({ TOOLBUS_REQUIRE_KEYS: "1", TOOLBUS_OPEN: "0" });
    const { paths } = ofKind("Ingress")[0].spec.rules[0].http;
    const route = (url) =>
      paths.find(({ path, pathType }) => url === path || (pathType === "Prefix" && url.startsWith(path)))?.backend
        .service.name;
    expect(["/metrics", "/readyz", "/healthz"].filter(route)).toEqual([]);
    expect(["/mcp", "/.well-known/oauth-protected-resource/mcp"].map(route)).toEqual(
      Array(2).fill("toolbus-mcp-bridge"),
    );
    const pages = [...read("apps/orchestrator/src/http/page-routes.ts").matchAll(/"(\/[\w.-]*)"/g)].map(
      ([, url]) => url,
    );
    expect(pages).toContain("/app.js");
    for (const url of [...pages, "/v1/runs", "/openapi.json"]) expect(route(url), url).toBe("toolbus-orchestrator");
    expect(paths.filter(({ path, pathType }) => path.includes(".") && pathType !== "ImplementationSpecific")).toEqual(
      [],
    );
    expect(new Set(paths.map(({ backend }) => backend.service.name)).size).toBe(2);
  });

  it("keeps secrets in Secrets, and replaces the pods when one changes", async () => {
    const url = "tls://me:hunter2@nats.example.com:4222";
    const values = (key) => ({ secrets: { GOOGLE_API_KEY: key }, existingSecret: "mine", nats: { external: { url } } });
    const [first, second] = [await render(values("hunter2")), await render(values("other"))];
    expect(JSON.stringify(first.all)).not.toContain("hunter2");
    expect(atob(first.named("Secret", "settings").data.GOOGLE_API_KEY)).toBe("hunter2");
    expect(atob(first.named("Secret", "nats").data.url)).toBe(url);
    expect(first.container("orchestrator").envFrom.map(({ secretRef }) => secretRef.name)).toEqual([
      "mine",
      "toolbus-settings",
    ]);
    expect(first.named("Deployment", "orchestrator")).not.toEqual(second.named("Deployment", "orchestrator"));
  });

  it("uses an existing NATS and collector in place of its own", async () => {
    const { ofKind, env } = await render({
      nats: { external: { existingSecret: "bus", storageReplicas: 3 } },
      jaeger: { external: { endpoint: "http://collector:4318" } },
    });
    expect(ofKind("StatefulSet", "Secret", "ConfigMap")).toEqual([]);
    expect(env("orders-worker")).toMatchObject({
      NATS_URL: { secretKeyRef: { name: "bus", key: "url" } },
      TOOLBUS_STORAGE_REPLICAS: "3",
      OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318",
    });
  });

  it("renders the same each time, given a Secret for NATS's password", async () => {
    const values = { nats: { existingSecret: "bus" } };
    expect((await render(values)).all).toEqual((await render(values)).all);
  });

  it("runs a project's workers in place of the examples", async () => {
    const workersOf = async (project, workers = {}) =>
      (await render({ project: { enabled: true, ...project }, workers }))
        .commands()
        .filter((one) => one.startsWith("worker"));
    expect(await workersOf({})).toEqual(["worker"]);
    expect(await workersOf({}, { Help_Desk: { replicas: 2 } })).toEqual(["worker Help_Desk"]);
    const config = "workers: { desk: { module: ./tools.ts }, files: { url: 'http://files/mcp' } }";
    expect(await workersOf({ config }, { desk: { replicas: 2 } })).toEqual(["worker desk", "worker files"]);
  });

  it("leaves an autoscaled worker's replicas to its autoscaler, and can stop a worker", async () => {
    const { named } = await render({ workers: { ...EVERYTHING.workers, orders: { replicas: 0 } } });
    expect(named("Deployment", "attractions-worker").spec).not.toHaveProperty("replicas");
    expect(named("HorizontalPodAutoscaler", "attractions-worker").spec).toMatchObject({
      minReplicas: 2,
      maxReplicas: 5,
    });
    expect(named("Deployment", "orders-worker").spec.replicas).toBe(0);
  });

  it("admits to NATS only the services and the peers that are named", async () => {
    const { named, ofKind } = await render(EVERYTHING);
    const services = ofKind("Deployment").map(({ spec }) => ({ podSelector: spec.selector }));
    const nodes = named("StatefulSet", "nats").spec.selector;
    expect(named("NetworkPolicy", "nats").spec).toEqual({
      podSelector: nodes,
      policyTypes: ["Ingress"],
      ingress: [
        { ports: [{ port: 4222 }], from: [...services, ...EVERYTHING.networkPolicy.natsClients] },
        { ports: [{ port: 6222 }], from: [{ podSelector: nodes }] },
      ],
    });
  });

  it("refuses a release whose name would keep Jaeger's pod from being made", () =>
    expect(runProgram(helm, ["template", "x".repeat(46), CHART])).rejects.toThrow("at most 45 characters"));

  it.for([
    [{ ingress: INGRESS }, "would serve anyone"],
    [{ ingress: { enabled: true }, access: { requireKeys: true } }, "ingress.host"],
    [{ access: { oidc: { issuer: OIDC.issuer } } }, "an issuer and an audience"],
    [{ ...EVERYTHING, bridge: { env: { TOOLBUS_REQUIRE_KEYS: 0 } } }, "The chart sets TOOLBUS_REQUIRE_KEYS"],
    [{ secrets: { NATS_URL: "nats://other" } }, "The chart sets NATS_URL"],
    [{ env: { OPENAI_API_KEY: "hunter2" } }, "from env to secrets"],
    [{ env: { HTTPS_PROXY: "http://me:hunter2@proxy.example.com:3128" } }, "from env to secrets"],
    [{ env: { OTEL_EXPORTER_OTLP_HEADERS: "authorization=hunter2" } }, "from env to secrets"],
    [{ image: { repository: "registry:5000/toolbus:1.0" } }, "takes no tag"],
    [{ bridge: { service: { type: "NodePort" } } }, "service"],
    [{ smaple: true }, "smaple"],
    [{ nats: { nodes: 2 } }, "nodes"],
    [{ nats: { external: { url: "nats://a", existingSecret: "b" } } }, "not both"],
    [{ nats: { external: { url: "nats://a" } }, networkPolicy: { enabled: true } }, "only the chart's own NATS"],
    [{ workers: { attractions: { replicas: -1 } } }, "replicas"],
    [{ workers: { attraction: { replicas: 3 } } }, "Choose attractions, itinerary, orders, weather"],
    [{ workers: { orders: { replicas: 3, autoscaling: { maxReplicas: 2 } } } }, "workers.orders.replicas"],
    [{ project: { config: "workers: {}" } }, "needs project.enabled"],
    [{ project: { enabled: true, config: "workers: [" } }, "is no toolbus.yaml"],
    [{ project: { enabled: true }, workers: { a_b: {}, "a-b": {} } }, "both be called a-b-worker"],
  ] as const)("refuses %j", ([values, reason]) => expect(render(values)).rejects.toThrow(reason));
});
