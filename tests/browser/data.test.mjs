// The user's own data, and sweeps that outlast their page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { SMALL, click, expectNativeNumbers, expectState, launch, newPage, resultRows, scratchFolder, serve } from "./support.mjs";

const rows = Array.from({ length: 60 }, (_, k) => `${k};${["Möwe", "<b>Bär</b>"][k % 2]};${["ost", "west"][(k >> 1) % 2]};${(k % 2) * 3 + (k % 5)},5`);
/** As Excel saves it in Germany. */
const BIRDS = Buffer.from(["Zählung;;;", "id;art;küste;flügel", ...rows].join("\r\n"), "latin1");

const [site, browser] = [await serve(), await launch()];
after(() => Promise.all([browser.close(), site.close()]));

async function open(t, keys, address = site.address) {
  const page = await newPage(t, browser, [address]);
  await page.goto(`${address}#${keys.join("&")}`);
  await page.waitForSelector("body:not([data-state=loading])", { state: "attached" });
  return page;
}

const drop = (page, name, bytes) =>
  page.evaluate(([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, [name, [...bytes]]);

const sees = (page, id, text) => page.locator(`#${id}`, { hasText: text }).waitFor({ state: "attached" });

test("a dropped table is corrected and trained to the native numbers, and no server hears of it", async (t) => {
  const page = await open(t, ["plain=1", "autorun=0"]);
  await expectState(page, "ready");
  const before = site.requests.length;
  assert.ok(!site.requests.some(({ name }) => name === "decoder.wasm"));
  await drop(page, "vögel.csv", BIRDS);
  await sees(page, "intake-problem", "any of the columns `art`, `küste`");
  await page.getByLabel("Label column").selectOption({ label: "art" });
  await sees(page, "intake-details", "<b>Bär</b> (30), Möwe (30)");
  await page.getByRole("checkbox", { name: "küste" }).uncheck();
  await sees(page, "intake-state", "60 examples of 1 feature,");
  await page.click("#intake-train");
  await expectState(page, "done");
  await page.waitForURL(/dropped/);

  const file = join(scratchFolder(t), "native.toml");
  writeFileSync(join(file, "../birds.csv"), BIRDS);
  const own = '[data]\nsource = "birds.csv"\nlabel = "art"\ndrop = ["küste"]\n[train]\nsteps = 300\nstep_size = 0.02\n[sweep]\nseeds = 20\n';
  writeFileSync(file, own + readFileSync("experiments/quickstart.toml", "utf8").match(/^momentum.*$/gm).join("\n"));
  const found = await resultRows(page);
  assert.equal(found.length, 34);

  // The address does not hold the file, and the same file gives the same sweep back.
  await page.reload();
  await expectState(page, "error");
  assert.match(await page.textContent("#status"), /vögel\.csv: .*drop it here again/);
  await drop(page, "vögel.csv", BIRDS);
  await page.click("#intake-train:enabled");
  await expectState(page, "done");
  assert.deepEqual(await resultRows(page), found);
  assert.deepEqual(new Set(site.requests.slice(before).map(({ name }) => name)), new Set(["decoder.wasm", "index.html", "sgdem.js", "sgdem_bg.wasm"]));
  await expectNativeNumbers(t, page, file);
});

test("a page says that it cannot fetch a named data set, and takes its files with the settings kept", async (t) => {
  const page = await open(t, ["plain=1", ...SMALL, "data.source=mnist", "data.train_size=20", "data.test_size=10"]);
  await expectState(page, "error");
  assert.match(await page.textContent("#status"), /may not fetch .*train-images-idx3-ubyte\.gz.* drop that here/);
  const folder = join(scratchFolder(t), "mnist");
  mkdirSync(folder);
  const idx = (sizes, body) => gzipSync(Buffer.from([0, 0, 8, sizes.length, ...sizes.flatMap((size) => [0, 0, 0, size]), ...body]));
  writeFileSync(join(folder, "train-images-idx3-ubyte.gz"), idx([40, 2, 2], Array.from({ length: 160 }, (_, k) => (k * 37) % 256)));
  writeFileSync(join(folder, "train-labels-idx1-ubyte.gz"), idx([40], Array.from({ length: 40 }, (_, k) => k % 2)));
  await page.click("#own-data");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#intake-folder")]);
  await chooser.setFiles(folder);
  await sees(page, "intake-state", "40 examples of 2×2 pixels");
  await page.click("#intake-train");
  await expectState(page, "done");
  await page.waitForURL(/dropped.*train\.steps=30|train\.steps=30.*dropped/);
});

test("images are decoded, and streamed, to the native numbers", async (t) => {
  const [page, folder] = [await open(t, ["plain=1", "autorun=0"]), join(scratchFolder(t), "shots")];
  for (let k = 0; k < 10; k++) {
    mkdirSync(join(folder, `class${k % 2}`), { recursive: true });
    const type = k % 3 ? "png" : "jpeg";
    await page.screenshot({ type, path: join(folder, `class${k % 2}/${k}.${type}`), clip: { x: 9 * k, y: 30 * (k % 2), width: 90, height: 60 + k } });
  }
  writeFileSync(join(folder, "class0/cut.png"), readFileSync(join(folder, "class0/2.png")).subarray(0, 70));
  const archive = execFileSync("tar", ["-czf", "-", "-C", folder, "."]);
  await drop(page, "shots.tgz", archive);
  await sees(page, "intake-state", "10 examples of 64×64×3 pixels");

  site.files.set("shots.tgz", archive);
  const keys = ["data.image_size=9", "data.stream=yes", "data.train_size=all", "train.steps=5", "sweep.seeds=2"];
  const hosted = await open(t, ["plain=1", "data.source=shots.tgz", ...keys]);
  await expectState(hosted, "done");
  const file = join(folder, "../native.toml");
  const own = readFileSync("experiments/quickstart.toml", "utf8").replace(/source = .*\ntrain_size = .*/, 'source = "shots"\nimage_size = 9');
  writeFileSync(file, own.replace("steps = 1500", "steps = 5").replace("seeds = 8", "seeds = 2"));
  await expectNativeNumbers(t, hosted, file);
});

test("the whole app takes a drop, also as a single file with no network", async (t) => {
  const page = await open(t, ["autorun=0"], pathToFileURL("dist/offline.html").href);
  await expectState(page, "ready");
  await page.setViewportSize({ width: 1100, height: 400 });
  await drop(page, "a.csv", Buffer.from(BIRDS.toString("latin1").replace(";art;", ";label;"), "latin1"));
  await sees(page, "status", "a.csv: 60 examples of 3 features");
  // On the title, while the dialog grows to its size, and then on Train.
  await click(page, 230, 50);
  await click(page, 230, 330);
  await expectState(page, "done");
  await page.waitForURL(/dropped.*a\.csv/);
});

test("a long sweep is kept when its page is closed, and is carried on", async (t) => {
  const keys = ["plain=1", "autorun=0", "data.source=moons", "data.test_size=100", "sweep.seeds=1000", "train.steps=30000", "record.curve_points=0"];
  const page = await open(t, keys);
  await expectState(page, "ready");
  await page.click("#press");
  const isKept = () =>
    new Promise((resolve) => {
      indexedDB.open("sgdem").onsuccess = ({ target }) => {
        target.result.transaction("sweeps").objectStore("sweeps").count().onsuccess = (event) => resolve(event.target.result > 0);
      };
    });
  while (!(await page.evaluate(isKept))) await page.waitForTimeout(500);
  await page.reload();
  await sees(page, "detail", "This sweep was kept");
  const finished = Number((await page.textContent("#detail")).match(/with (\d+) of its 33000 runs/)[1]);
  assert.ok(finished > 0);
  await page.click("#press");
  await sees(page, "count", `(${finished} reused)`);
});

test("the page loads at most 5 MB, gzipped, until quickstart trains", () => {
  const size = ["index.html", "sgdem.js", "sgdem_bg.wasm"].reduce((sum, name) => sum + gzipSync(readFileSync(`dist/${name}`)).length, 0);
  assert.ok(size <= 5e6, `${size} bytes`);
});
