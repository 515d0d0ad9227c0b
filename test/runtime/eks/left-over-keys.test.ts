import { keyKind } from "../../../lib/runtime/eks/left-overs/keys";

const id = "11111111-1111-1111-1111-111111111111";
const input = { version: 1, cluster: "c", id, clusterName: "demo", aws: { region: "eu-west-1" } } as const;

/** An account of strays, in which each key takes a second to read. */
function account(size: number) {
  let now = 0;
  jest.spyOn(performance, "now").mockImplementation(() => now);
  const answers: Record<string, object> = {
    "list-keys": { Keys: Array.from({ length: size }, (_, index) => ({ KeyId: `key-${index}` })) },
    "list-aliases": { Aliases: [] },
    "describe-key": { KeyMetadata: { KeyState: "Enabled", Description: `kube-lifecycle deployment ${id}` } },
  };
  return {
    async call(_: string, operation: string): Promise<any> {
      if (operation === "describe-key") now += 1000;
      return answers[operation];
    },
  };
}

afterEach(() => jest.restoreAllMocks());

test("the search among keys stops after a third of the step's time, and says how many it left", async () => {
  const write = jest.spyOn(process.stdout, "write").mockReturnValue(true);

  const found = await keyKind().list(account(1000), { ...input, timeoutSeconds: 60 });

  expect(found).toHaveLength(20);
  expect(write.mock.calls.join()).toContain("among 980 KMS keys");
});

test("it reads all of a smaller account", async () => {
  expect(await keyKind().list(account(19), { ...input, timeoutSeconds: 60 })).toHaveLength(19);
});

test.each<[string, string, number | string, number | string, boolean]>([
  ["deleted, and made a minute later", "PendingDeletion", 1000, 1060, true],
  [
    "the same, as version 2 of the CLI prints it",
    "PendingDeletion",
    "2026-01-01T10:00:00.5+01:00",
    "2026-01-01T09:01:00Z",
    true,
  ],
  ["made two hours later", "PendingDeletion", 1000, 8200, false],
  ["made earlier", "PendingDeletion", 1000, 940, false],
  ["not deleted", "Disabled", 1000, 1060, false],
])("a key whose successor is %s", async (_, KeyState, first, second, deleted) => {
  const Description = `kube-lifecycle deployment ${id}`;
  const all = [
    { KeyId: "stray", KeyState: "Enabled", CreationDate: first, Description },
    { KeyId: "next", KeyState, CreationDate: second, Description },
  ];
  const call = jest.fn(async (_: string, _operation: string, { KeyId }: any): Promise<any> => {
    return { Keys: all, Aliases: [], KeyMetadata: all.find((key) => key.KeyId === KeyId) };
  });
  const keys = keyKind();

  expect(await keys.list({ call }, { ...input, timeoutSeconds: 60 })).toEqual(["stray"]);
  await keys.remove({ call }, "stray");

  expect(call.mock.calls.some(([, operation]) => operation === "schedule-key-deletion")).toBe(deleted);
});
