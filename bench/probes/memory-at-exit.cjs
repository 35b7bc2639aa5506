process.on("exit", () => require("node:fs").writeSync(1, `\n${(process.resourceUsage().maxRSS * 1024) / 1e6}\n`));
