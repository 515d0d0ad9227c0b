import { Scope } from "../../../lib/runtime/gate/scope";

const labels = { team: "a", tier: "web" };
const OBJECTS = {
  labelled: { namespace: "shop", labels },
  half: { namespace: "shop", labels: { team: "a" } },
  elsewhere: { namespace: "other", labels },
  global: { labels },
};

test.each([
  [{}, ["labelled", "half", "elsewhere", "global"]],
  [{ excludeNamespaces: ["shop"] }, ["elsewhere", "global"]],
  [{ scope: { namespaces: ["shop"] } }, ["labelled", "half"]],
  [{ scope: { labels } }, ["labelled", "elsewhere", "global"]],
  [{ scope: { labels, namespaces: ["shop"] } }, ["labelled"]],
  [{ scope: { namespaces: ["shop", "other"] }, excludeNamespaces: ["shop"] }, ["elsewhere"]],
  [{ scope: {} }, []],
  [{ scope: { labels: {} } }, []],
  [{ scope: { labels: {}, namespaces: ["shop"] } }, []],
  [{ scope: { labels, namespaces: [] } }, []],
  [{ scope: { namespaces: [""] } }, []],
  [{ scope: { labels: { absent: "" } } }, []],
])("%j covers %j", (drain: any, expected) => {
  const scope = new Scope(drain);
  expect(Object.entries(OBJECTS).flatMap(([name, object]) => (scope.covers(object) ? name : []))).toEqual(expected);
});
