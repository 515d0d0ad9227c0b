import type { IncomingMessage, ServerResponse } from "node:http";
import type { KubeObject } from "../../kube/api";
import { jsonHandler, sendJson } from "../../support/network";

/** Allows every admission, and converts an object by changing its `apiVersion`. */
const review = jsonHandler(({ apiVersion, kind, request }: KubeObject) => {
  const convert = (object: KubeObject): KubeObject => ({ ...object, apiVersion: request.desiredAPIVersion });
  const verdict =
    kind === "ConversionReview"
      ? { result: { status: "Success" }, convertedObjects: request.objects.map(convert) }
      : { allowed: true };
  return { apiVersion, kind, response: { uid: request.uid, ...verdict } };
});

/** Answers as a webhook, or as an aggregated API with one read-only kind and no objects. */
export function answer(request: IncomingMessage, response: ServerResponse): void {
  if (request.method === "POST") return void review(request, response);
  const [, groupVersion, rest] = /^\/apis\/([^/?]+\/[^/?]+)(\/[^?]+)?/.exec(request.url ?? "") ?? [];
  if (!groupVersion) return sendJson(response, 404, { apiVersion: "v1", kind: "Status", code: 404 });
  if (rest) return sendJson(response, 200, { apiVersion: groupVersion, kind: "SampleList", metadata: {}, items: [] });
  // Clients take an API with no resources for a broken one.
  const resources = [{ name: "samples", singularName: "", kind: "Sample", namespaced: true, verbs: ["get", "list"] }];
  sendJson(response, 200, { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources });
}
