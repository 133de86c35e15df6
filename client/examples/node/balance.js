// Balances 64 CartPoles on a Quarry server, straight from the protos.
//
//   npm ci && node balance.js 127.0.0.1:50051

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const COPIES = 64;
const ROW_BYTES = 4 * 4; // Position, velocity, angle and angular velocity, as float32.

const definition = protoLoader.loadSync("quarry/v1/play_service.proto", {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  defaults: true,
  longs: Number,
});
const { PlayService } = grpc.loadPackageDefinition(definition).quarry.v1;
const client = new PlayService(
  process.argv[2] ?? "127.0.0.1:50051",
  grpc.credentials.createInsecure(),
);
const stream = client.playSeat();
const responses = stream[Symbol.asyncIterator]();

let sequence = 0; // The join has no number; every later request counts from 1.
async function ask(request) {
  stream.write({ sequence: sequence++, ...request });
  const { value: response } = await responses.next();
  if (response.refusal) throw new Error(response.refusal.message);
  return response;
}

// One byte for each copy: 0 pushes left and 1 right.
function choose(observations) {
  return Uint8Array.from({ length: COPIES }, (_, copy) => {
    const [x, v, angle, spin] = [0, 4, 8, 12].map((offset) =>
      observations.readFloatLE(copy * ROW_BYTES + offset),
    );
    return 0.1 * x + 0.5 * v + 10 * angle + 2 * spin > 0;
  });
}

let response = await ask({
  join: {
    session: `node-${randomUUID()}`,
    playerId: randomUUID(),
    create: { env: "CartPole-v1", copies: COPIES, seed: 1 },
  },
});
let view = response.views[0];
let falls = 0;
for (let step = 0; step < 500; step++) {
  response = await ask({
    act: { stepNumber: response.stepNumber, actions: [choose(view.observations)] },
  });
  const [outcome] = response.outcomes;
  // Flags that would be all zero may come empty.
  falls += outcome.terminated.reduce((sum, flag) => sum + flag, 0);
  view = outcome.view;
}
await ask({ leave: {} });
stream.end();
client.close();
console.log(`${COPIES} poles fell ${falls} times in 500 steps`);
