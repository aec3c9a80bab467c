import { beforeAll, expect, it } from "vitest";
import { newMachine, VIENNA } from "../fixtures.ts";
import { edgesOf, readTrace } from "../jaeger.fixture.ts";
import { buildImage, forward, idsOf, openShell, startLoad, TOOLBUS } from "./cluster.fixture.ts";

const UPGRADE = "helm upgrade toolbus deploy/helm --wait --timeout 10m --reuse-values";
const podsOf = (component) => `kubectl get pods -o name -l app.kubernetes.io/component=${component}`;

/** A pod of the image that only waits, from which to call the Services. */
const CLIENT = {
  spec: {
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } },
    containers: [
      {
        name: "client",
        image: "toolbus:local",
        command: ["sleep", "infinity"],
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
      },
    ],
  },
};

beforeAll(buildImage);

it("traces a question, scales, and loses no call or run to deleted pods or an upgrade", async ({ annotate }) => {
  const shell = await openShell();
  const { sh } = shell;
  await sh(`helm install toolbus deploy/helm --wait --set image.tag=local,sample=true,nats.nodes=3 \
    --set access.requireKeys=true,orchestrator.replicas=2,networkPolicy.enabled=true \
    --set ingress.enabled=true,ingress.host=agent.example.com`);
  expect((await fetch(`${await forward(shell, "toolbus-orchestrator", 8701)}/v1/runs`)).status).toBe(401);
  const key = await sh(`${TOOLBUS} keys create load --staff`);
  const withKey = `kubectl exec deploy/toolbus-mcp-bridge -- env TOOLBUS_API_KEY=${key} toolbus`;

  const { answer, traceId } = JSON.parse(await sh(`${withKey} ask --json --assistant travel ${VIENNA}`));
  expect(answer).toContain("藝術史博物館");
  const jaeger = await forward(shell, "toolbus-jaeger", 16686);
  await expect
    .poll(async () => edgesOf(await readTrace(jaeger, traceId)))
    .toEqual(
      expect.arrayContaining([
        "invoke_agent travel > think (orchestrator)",
        "execute_tool get_weather > tools/call get_weather (mcp-bridge)",
        "tools/call get_attractions > process toolbus.v1.sample.attractions-worker.get_attractions (attractions-worker)",
      ]),
    );

  expect(await sh(`${TOOLBUS} tools`)).toContain("attractions-worker ×1");
  await sh(`${UPGRADE} --set workers.attractions.replicas=3`);
  expect(await sh(`${TOOLBUS} tools`)).toContain("attractions-worker ×3");

  await sh(`kubectl run client --image toolbus:local --overrides '${JSON.stringify(CLIENT)}'
    kubectl wait pod/client --for condition=Ready --timeout 2m`);
  const orchestrator = `http://toolbus-orchestrator.${shell.env.HELM_NAMESPACE}.svc:8701`;
  const load = startLoad(shell, "kubectl exec -i client --", ["http://toolbus-mcp-bridge:8700", orchestrator, key]);
  const failures = () => load.outcomes.filter(({ failure }) => failure);
  await load.progress();
  for (const component of ["attractions-worker", "orchestrator", "nats"]) {
    await sh(`kubectl delete $(${podsOf(component)} | head -1)
      kubectl wait $(${podsOf(component)}) --for condition=Ready --timeout 5m`);
    await load.progress();
    expect.soft(failures(), `after deleting a pod of ${component}`).toEqual([]);
  }

  // A new secret replaces every service's pods, and a new limit those of NATS.
  const password = "kubectl get secret toolbus-nats -o jsonpath={.data.password}";
  const uids = async () =>
    (
      await sh(
        "kubectl get pods -l 'app.kubernetes.io/component,app.kubernetes.io/component!=jaeger' -o jsonpath={..metadata.uid}",
      )
    ).split(" ");
  const before = { password: await sh(password), uids: await uids() };
  await sh(`${UPGRADE} --set secrets.OPEN_METEO_API_KEY=unused,nats.resources.limits.memory=1100Mi`);
  await expect.poll(async () => (await uids()).filter((uid) => before.uids.includes(uid))).toEqual([]);
  await load.progress();
  await load.stop();
  expect(failures()).toEqual([]);
  expect(await sh(password)).toBe(before.password);
  expect(await sh("kubectl get pods -o jsonpath={..restartCount}")).toMatch(/^0( 0)+$/);

  const returns = JSON.parse(await sh(`${TOOLBUS} orders returns --json`));
  expect(returns.map(({ orderId }) => orderId).toSorted()).toEqual(idsOf(load.outcomes, "write").toSorted());
  await annotate(["read", "write", "run"].map((kind) => `${idsOf(load.outcomes, kind).length} ${kind}s`).join(", "));
});

it("runs a project's image, also with another toolbus.yaml and on an existing NATS", async () => {
  const { sh } = await openShell();
  const project = newMachine();
  await sh(`dist/toolbus.js init ${project.folder}/desk
    (cd ${project.folder}/desk && docker build -t toolbus-desk:local .)
    \${TEST_LOAD_IMAGE:-true} toolbus-desk:local`);
  const values = "--wait --set project.enabled=true,image.repository=toolbus-desk,image.tag=local,jaeger.enabled=false";
  // Unquoted, NATS would read this password as a number.
  await sh(`kubectl create secret generic mine --from-literal password=12k --from-literal GREETING=hello
    helm install toolbus deploy/helm ${values} --set nats.existingSecret=mine,existingSecret=mine`);
  expect(await sh(`${TOOLBUS} call ticket_get '{"id":"T-1"}'`)).toContain("T-1 is open");
  expect(await sh("kubectl exec deploy/toolbus-workers -- printenv GREETING")).toBe("hello");

  const config = project.write("other.yaml", "workers: { desk: { module: ./tools.ts } }");
  await sh(`helm install more deploy/helm ${values} --set-file project.config=${config} \
    --set nats.external.url=nats://toolbus:12k@toolbus-nats:4222,workers.desk.replicas=2,orchestrator.replicas=0`);
  expect(await sh(`${TOOLBUS} tools`)).toContain("desk ×3");
  expect(await sh("kubectl exec deploy/more-desk-worker -- cat toolbus.yaml")).toMatch(/^workers/);
});
