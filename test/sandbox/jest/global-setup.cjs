// Synth copies the bundled program into each stack, so it must be as fresh as the source.
module.exports = async () => {
  await import("../../../scripts/bundle.mjs");
};
