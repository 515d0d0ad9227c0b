// Synthesizes the examples that the arguments name, or all of them, and prints the version of cdktf that did it.
const { readdirSync } = require("node:fs");
const { App } = require("cdktf");

const all = readdirSync("examples").filter((file) => file.endsWith(".js"));
const names = process.argv.length > 2 ? process.argv.slice(2) : all;
const app = new App();
for (const name of names) require(`./examples/${name}`).build(app);
app.synth();
const { name, version } = require("cdktf/package.json");
console.log(`${name}@${version}`);
