/** A real VS Code, in a browser, with nothing installed but a .vsix. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { folderWith } from "./workspace.mjs";

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.autoIndent": "none",
  "files.autoSave": "off",
  "git.enabled": false,
};
const BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];

/** Spares a test the set-up of a first start. */
export function ownServer() {
  const folders = process.env.PATH.split(delimiter);
  const path = folders.map((folder) => join(folder, "clonelens")).find(existsSync);
  return { "clonelens.path": path, "clonelens.profile": "fast" };
}

/** `workspace` is a folder or a .code-workspace file. `variables` are added to the environment. */
export async function openCodeServer(vsix, workspace, settings = {}, more = {}) {
  const {
    machine = {},
    variables = {},
    asksForTrust = false,
    viewport = { width: 1280, height: 800 },
  } = more;
  const home = folderWith({
    "data/User/settings.json": JSON.stringify({ ...QUIET, ...settings }),
    "data/Machine/settings.json": JSON.stringify(machine),
  });
  const folders = process.env.PATH.split(delimiter);
  const env = {
    ...process.env,
    PATH: folders.filter((folder) => !existsSync(join(folder, "clonelens"))).join(delimiter),
    EXTENSIONS_GALLERY: "{}",
    CLONELENS_CACHE_DIR: join(home.path, "cache"),
    XDG_DATA_HOME: join(home.path, "share"),
    ...variables,
  };
  const place = { config: "config.yaml", "user-data-dir": "data", "extensions-dir": "extensions" };
  const common = Object.entries(place).flatMap(([flag, name]) => [`--${flag}`, join(home.path, name)]);
  execFileSync("code-server", [...common, "--install-extension", vsix], { env });

  const flags =
    "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check" +
    (asksForTrust ? "" : " --disable-workspace-trust");
  const stdio = ["ignore", "pipe", "ignore"];
  const server = spawn("code-server", [...common, ...flags.split(" ")], { env, stdio, detached: true });
  let browser;
  async function close() {
    await browser?.close();
    if (server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
      await once(server, "exit");
    }
    home.remove();
  }
  try {
    const address = await announcedAddress(server);
    const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
    browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
    const page = await browser.newPage({ viewport, permissions: ["clipboard-read", "clipboard-write"] });
    page.setDefaultTimeout(60_000);
    const kind = workspace.endsWith(".code-workspace") ? "workspace" : "folder";
    await page.goto(`${address}?${kind}=${encodeURIComponent(workspace)}`);
    await page.locator(".explorer-item").first().waitFor();
    return { page, home: home.path, pid: server.pid, close, ...gestures(page) };
  } catch (error) {
    await close();
    throw error;
  }
}

async function announcedAddress(server) {
  for await (const line of createInterface(server.stdout)) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) {
      server.stdout.resume();
      return address;
    }
  }
  throw new Error("code-server did not start");
}

function gestures(page) {
  const see = (selector, hasText) => page.locator(selector, { hasText }).filter({ visible: true }).first();
  const briefly = { timeout: 8_000 };
  /** For popups, which VS Code closes or skips when an editor is redrawn or focused at the wrong moment. */
  async function insist(keys, use) {
    for (let triesLeft = 5; ; triesLeft--) {
      await page.mouse.move(0, 0);
      for (const key of keys) await page.keyboard.press(key);
      try {
        return await use();
      } catch (error) {
        if (triesLeft === 0) throw error;
        await page.keyboard.press("Escape");
      }
    }
  }
  const summon = (keys, popup) => insist(keys, () => popup.waitFor(briefly));
  async function pick(text, expected) {
    await insist(["Control+p"], async () => {
      await page.locator(".quick-input-box input").fill(text, briefly);
      await see(".quick-input-list .monaco-list-row", expected).click(briefly);
    });
  }
  return {
    see,
    gone: (selector, hasText) => see(selector, hasText).waitFor({ state: "hidden" }),
    text: async (selector, hasText) => (await see(selector, hasText).innerText()).replaceAll("\u00a0", " "),
    /** Each step of a session builds on the last, so the first that fails ends it. */
    stepsOf: (session) => async (name, body) => {
      let hasPassed = false;
      await session.test(name, () => body().then(() => (hasPassed = true)));
      if (!hasPassed) {
        const path = `${process.env.CLONELENS_VSIX}.failure.png`;
        await page.screenshot({ path });
        throw new Error(`the later steps need this one; see ${path}`);
      }
    },
    /** Looks in every frame, for what is shown only briefly. Call it before causing that. */
    glimpse: (text) => page.waitForFunction((shown) => document.body.textContent.includes(shown), text),
    summon,
    async quickFix(title) {
      await summon(["Control+."], see(".action-widget .monaco-list-row", title));
      while (!(await see(".action-widget .monaco-list-row.focused").innerText()).includes(title)) {
        await page.keyboard.press("ArrowDown");
      }
      await page.keyboard.press("Enter");
    },
    async standsAt(name, line) {
      await see(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
      await see(".statusbar-item", `Ln ${line},`).waitFor();
    },
    run: (command) => pick(`>${command}`, command),
    async open(path, line = 1, column = 1) {
      const name = path.split("/").at(-1);
      await pick(`${path}:${line}:${column}`, name);
      await see(`.monaco-editor.focused[data-uri$="${path}"]`).waitFor();
    },
    async paste(text) {
      await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
      await page.keyboard.press("Control+v");
    },
  };
}
