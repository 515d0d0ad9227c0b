import type { SecretInput } from "../../protocol/input";
import { Failure } from "../errors";
import { jsonFromEnv } from "../input";
import { conceal } from "../output";
import { Absent, readText } from "./files";

/** Where a secret comes from, for messages. */
export function sourceOf(secret: SecretInput): string {
  if ("file" in secret) return `the file ${secret.file}`;
  if ("env" in secret) return `the environment variable ${secret.env}`;
  return secret.freshEnv && process.env[secret.freshEnv] ? `the environment variable ${secret.freshEnv}` : "Terraform";
}

function lookUp(secret: SecretInput, what: string): string | undefined {
  if ("file" in secret) return readText(secret.file, what);
  if ("env" in secret) return process.env[secret.env];
  const fresh = secret.freshEnv && process.env[secret.freshEnv];
  return fresh || jsonFromEnv<Record<string, string>>("KUBE_LIFECYCLE_SECRETS")?.[secret.slot];
}

/** The secret as it is now, without the white space around it. `what` completes "The …". */
export function readSecret(secret: SecretInput, what: string): string {
  const value = lookUp(secret, what)?.trim();
  if (!value) {
    throw new Absent(
      `The ${what} from ${sourceOf(secret)} is empty or not set.`,
      "Provide it wherever Terraform runs.",
    );
  }
  return conceal(value);
}

/** Node.js would refuse such a header with a message that explains nothing. */
export function checkToken(token: string, source: string): string {
  if (/[^\x21-\x7e]/.test(token)) {
    throw new Failure(
      `The token from ${source} holds a space, a line break or a character outside ASCII.`,
      'Give the token alone, on one line, without "Bearer".',
    );
  }
  return conceal(token);
}
