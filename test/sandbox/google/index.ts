export * from "../../../lib/rehearsal/sandbox/google/cloud";
