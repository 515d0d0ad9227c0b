// `node schema-filter.mjs <provider's socket> <own socket> <project's folder>` passes Terraform's gRPC calls on to the AWS
// provider. Its schema of some 2,000 types costs nearly three CPU seconds in each command. So that is asked for once, and
// is given with only the types that the project's code or state names.
import { readdirSync, readFileSync } from "node:fs";
import { connect, constants, createServer } from "node:http2";
import { createConnection } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

const [providerSocket, ownSocket, project] = process.argv.slice(2);
const SCHEMAS = /\/(GetSchema|GetResourceIdentitySchemas)$/;
const options = { maxSessionMemory: 256 };
const provider = connect("http://localhost", { ...options, createConnection: () => createConnection(providerSocket) });
const answers = new Map();

function typesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name.startsWith(".") ? [] : typesIn(path);
    return /\.(tf|tf\.json|tfstate)$/.test(path) ? (readFileSync(path, "utf8").match(/\baws_\w+/g) ?? []) : [];
  });
}

/** The contents of the protobuf field at that place, and where it ends. It has a tag of one byte, and then a length. */
function fieldAt(bytes, start) {
  let [at, length] = [start + 1, 0];
  for (let shift = 0; shift === 0 || bytes[at - 1] > 127; shift += 7) length += (bytes[at++] & 127) << shift;
  return { contents: bytes.subarray(at, at + length), end: at + length };
}

/** Each type is a field of the message, and starts with its name. Before the message come a flag and its length. */
function only(types, frame) {
  const kept = [Buffer.alloc(5)];
  for (let at = 5; at < frame.length;) {
    const { contents, end } = fieldAt(frame, at);
    const name = fieldAt(contents, 0).contents.toString("latin1", 0, 200);
    if (!name.startsWith("aws_") || types.has(name)) kept.push(frame.subarray(at, end));
    at = end;
  }
  const result = Buffer.concat(kept);
  result.writeUInt32BE(result.length - 5, 1);
  return result;
}

async function giveSchema(stream, headers) {
  const path = headers[":path"];
  const request = await buffer(stream.iterator({ destroyOnReturn: false }));
  if (!answers.has(path)) answers.set(path, buffer(provider.request(headers).end(request)));
  const answer = only(new Set(typesIn(project)), await answers.get(path));
  if (stream.destroyed) return;
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(answer);
}

function passOn(stream, headers) {
  const call = provider.request(headers).on("error", () => stream.destroy());
  let trailers = {};
  call.on("trailers", (received) => (trailers = received));
  call.on("response", (response, flags) => {
    if (stream.destroyed) return;
    // An error may come as headers alone.
    if (flags & constants.NGHTTP2_FLAG_END_STREAM) return stream.respond(response, { endStream: true });
    stream.respond(response, { waitForTrailers: true });
    call.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
  });
  stream.on("close", () => call.close(constants.NGHTTP2_CANCEL)).pipe(call);
}

createServer(options)
  .on("stream", (stream, headers) => {
    // Terraform hangs up when it ends, whatever is in flight.
    stream.on("error", () => {});
    if (SCHEMAS.test(headers[":path"])) giveSchema(stream, headers).catch((error) => stream.destroy(error));
    else passOn(stream, headers);
  })
  .listen(ownSocket, () => console.log("listening"));
