// Preloaded into each measured process. Writes what it used to descriptor 3.
const { existsSync, readFileSync, writeSync } = require("node:fs");

process.on("exit", () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  // On Linux, maxRSS starts at the size of the parent that forked this process.
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  const kibibytes = Number(/^VmHWM:\s*(\d+)/m.exec(status)?.[1] ?? maxRSS);
  const usage = { megabytes: (kibibytes * 1024) / 1e6, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
  writeSync(3, JSON.stringify(usage));
});
