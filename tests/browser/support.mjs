// Servers on loopback, Chromium, and the native program to compare with. `cargo xtask web` must have run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];
export const SOFTWARE_WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"];
export const SMALL = ["train.steps=30", "sweep.seeds=2", "data.test_size=200", "record.curve_points=2", "model.activation=tanh"];
/** The site is always under a sub-path. */
const FOLDER = "/courses/ml%20101/lab/";
const TYPES = { ".html": "text/html; charset=utf-8", ".svg": "image/svg+xml" };

/** CHROMIUM names the browser if it is not on the PATH. */
export function findBrowser() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env.CHROMIUM ?? paths.find(existsSync);
  assert.ok(found, "Chromium is not on the PATH; install it, or set CHROMIUM");
  return found;
}

export const launch = (args = []) => chromium.launch({ executablePath: findBrowser(), args: [...QUIET, ...args] });

/** Serves `dist/` and `files`, with no special headers but CORS if asked. A file `{to}` is a redirect. */
export async function serve({ host = "127.0.0.1", allowsCors = false, gzips = false } = {}) {
  const [files, requests, gzipped] = [new Map(), [], new Map()];
  const server = createServer((request, response) => {
    const path = request.url.split("?")[0];
    const name = path.startsWith(FOLDER) ? decodeURIComponent(path.slice(FOLDER.length)) || "index.html" : "absent";
    let body = files.get(name) ?? (/^[\w.-]+$/.test(name) && existsSync(`dist/${name}`) ? readFileSync(`dist/${name}`) : null);
    if (body && gzips) body = gzipped.get(name) ?? gzipped.set(name, gzipSync(body)).get(name);
    requests.push({ name, bytes: body?.length ?? 0 });
    response.writeHead(body?.to ? 302 : body ? 200 : 404, {
      "Content-Type": TYPES[extname(name)] ?? "application/octet-stream",
      ...(body?.to && { Location: body.to }),
      ...(allowsCors && { "Access-Control-Allow-Origin": "*" }),
      ...(body && gzips && { "Content-Encoding": "gzip" }),
    });
    response.end(body?.to ? "" : body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const address = `http://${host}:${server.address().port}${FOLDER}`;
  return { address, files, requests, close: () => server.close().closeAllConnections() };
}

/** A page that fails its test if it has an error, or asks anything of a host that is not among `hosts`. */
export async function newPage(t, browser, hosts, { allowed = /^$/, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 700 }, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && !allowed.test(message.text()) && faults.push(message.text()));
  page.context().on("request", (request) => {
    const url = request.url();
    if (!/^(data|blob):/.test(url) && !hosts.some((host) => url.startsWith(host))) faults.push(`a request to ${url}`);
  });
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  return page;
}

export async function expectState(frame, state) {
  await frame.waitForSelector(`body[data-state=${state}], body[data-state=error]`, { timeout: 240_000, state: "attached" });
  assert.equal(await frame.getAttribute("body", "data-state"), state, await frame.textContent("#status"));
}

/** Clicks on the canvas, and lets the app draw a few frames. */
export async function click(page, x, y) {
  await page.mouse.click(x, y);
  await page.evaluate(async () => {
    for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
  });
}

/** A finger that goes up the screen, from `y` to 100. */
export async function swipeUp(page, x, y) {
  const touch = await page.context().newCDPSession(page);
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
  while ((y -= 40) >= 100) {
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x, y }] });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "sgdem-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const sgdem = (...words) => execFileSync("cargo", ["run", "--quiet", "--", ...words], { stdio: "pipe", env: { ...process.env, SGDEM_MIRROR: "none" } });

export const resultRows = (frame) =>
  frame.$$eval("#results tr", (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** `target` is what `sgdem run` takes, such as a link. */
export async function expectNativeNumbers(t, frame, target) {
  const [found, out] = [await resultRows(frame), scratchFolder(t)];
  sgdem("run", target, "--device", "cpu", "--out", out);
  const [header, ...expected] = readFileSync(join(out, "summary.csv"), "utf8").trim().split("\n").map((line) => line.split(","));
  assert.deepEqual([found[0], found.length - 1], [header, expected.length]);
  expected.forEach((row, index) =>
    row.forEach((cell, column) => {
      const [name, other] = [header[column], found[index + 1][column]];
      if (cell === "" || !/(_mean|_ci95|^stability)$/.test(name)) {
        assert.equal(other, cell, name);
      } else {
        // Losses are near 1 here, and gaps and intervals are differences of them.
        assert.ok(other !== "" && Math.abs(other - cell) <= 1e-4, `${name} of row ${index}: ${other} for ${cell}`);
      }
    }),
  );
}
