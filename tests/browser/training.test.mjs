// Training in the browser, on both backends, against the native program.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { SMALL, SOFTWARE_WEBGPU, click, expectNativeNumbers, expectState, launch, newPage, resultRows, serve, swipeUp } from "./support.mjs";

const RESNET = ["train.steps=2", "train.batch_size=6", "train.step_size=0.0001", "train.momentum=0.9", "train.momentum_steps=2",
  "sweep.seeds=1", "data.train_size=8", "data.test_size=8", "record.curve_points=0"];

// Between them, these use every kernel of training.
const SWEEPS = [
  [...SMALL, "sweep.momentum=[0.5,0.9]", "sweep.step_size=[0.02,1e+30]"],
  [...SMALL, "train.momentum=0.9", "model.hidden=[9,5]", "model.activation=gelu", "train.radius=5", "train.average=true",
    "train.sampling=shuffle", "record.gradient_norm=true", 'data.classes=["0","6"]'],
  [...SMALL, "train.momentum=0.9", "train.momentum_steps=9", "model.hidden=[200]"],
  [...SMALL, "train.momentum=0.9", "train.momentum_steps=9", "model.hidden=[50,9]", "train.batch_size=50", 'sweep.radius=["none",5]'],
  [...RESNET, "model.kind=resnet20", "train.augment=true"],
  [...RESNET, "model.kind=resnet18", "model.activation=softplus", "train.steps=1", "data.image_size=20"],
];

const LONGER = [...SMALL, "train.steps=30000", "model.kind=linear", "train.momentum=0.5", "train.step_size=0.001", "sweep.seeds=4"];
const BEATS_SGD = /beats plain SGD: its test loss is lower by/;

const [site, withWebGpu, withoutWebGpu] = [await serve(), await launch(SOFTWARE_WEBGPU), await launch()];
after(() => Promise.all([withWebGpu.close(), withoutWebGpu.close(), site.close()]));

async function open(t, browser, keys, { prepare, ...options } = {}) {
  const page = await newPage(t, browser, [site.address], options);
  if (prepare) await page.addInitScript(prepare);
  await page.goto(`${site.address}#${keys.join("&")}`);
  return page;
}

test("Chromium compiles every shader without a remark", async (t) => {
  const page = await open(t, withWebGpu, ["autorun=0"]);
  await expectState(page, "ready");
  const remarks = await page.evaluate(async () => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const compile = async ([name, code]) => {
      const module = device.createShaderModule({ code });
      const messages = (await module.getCompilationInfo()).messages.map(({ lineNum, message }) => `${lineNum}: ${message}`);
      await device.createComputePipelineAsync({ layout: "auto", compute: { module } }).catch((error) => messages.push(error.message));
      return [`${name}.wgsl`, messages];
    };
    return Object.fromEntries(await Promise.all(JSON.parse(wasm_bindgen.shaderSources()).map(compile)));
  });
  const files = readdirSync("shaders", { recursive: true }).filter((name) => name.endsWith(".wgsl") && !name.startsWith("shared"));
  assert.deepEqual(remarks, Object.fromEntries(files.map((name) => [name, []])));
});

for (const [index, keys] of SWEEPS.entries()) {
  test(`WebGPU trains sweep ${index} to the native numbers`, async (t) => {
    const page = await open(t, withWebGpu, [...keys, "device=gpu"]);
    await expectState(page, "done");
    assert.equal(await page.getAttribute("body", "data-device"), "gpu");
    await expectNativeNumbers(t, page, page.url());
  });

  test(`without WebGPU the CPU trains sweep ${index} to the native numbers`, async (t) => {
    const page = await open(t, withoutWebGpu, keys);
    await expectState(page, "done");
    assert.equal(await page.getAttribute("body", "data-device"), "cpu");
    await expectNativeNumbers(t, page, page.url());
  });
}

test("the page opens on quickstart, and passes over a software GPU", async (t) => {
  const page = await open(t, withWebGpu, []);
  await expectState(page, "done");
  assert.equal(await page.getAttribute("body", "data-device"), "cpu");
  assert.equal(await page.locator("#results tbody tr").count(), 33);
  assert.match(await page.textContent("#status"), BEATS_SGD);
});

test("quickstart finishes with WebGPU off, and loads no stored results", async (t) => {
  site.requests.length = 0;
  const page = await open(t, withoutWebGpu, []);
  await expectState(page, "done");
  assert.equal(await page.evaluate(async () => await navigator.gpu?.requestAdapter() ?? null), null);
  assert.match(await page.textContent("#status"), BEATS_SGD);
  assert.deepEqual(site.requests.map(({ name }) => name).sort(), ["index.html", "sgdem.js", "sgdem_bg.wasm"]);
});

test("quickstart finishes with navigator.gpu removed, in the page and in its workers", async (t) => {
  const prepare = () => {
    delete Navigator.prototype.gpu;
    const Plain = Blob;
    self.Blob = function (parts, options) {
      return new Plain(options?.type === "text/javascript" ? ["delete WorkerNavigator.prototype.gpu;", ...parts] : parts, options);
    };
  };
  const page = await open(t, withWebGpu, [], { prepare });
  await expectState(page, "done");
  assert.deepEqual(await Promise.all([page, page.workers()[0]].map((scope) => scope.evaluate(() => "gpu" in navigator))), [false, false]);
  assert.match(await page.textContent("#status"), BEATS_SGD);
});

test("with no WebGL either, the plain page trains", async (t) => {
  const prepare = () => (HTMLCanvasElement.prototype.getContext = () => null);
  const page = await open(t, withoutWebGpu, SMALL, { prepare });
  await expectState(page, "done");
  assert.match(await page.textContent("#warnings"), /neither WebGPU nor WebGL 2/);
  await page.getByRole("img", { name: /Generalization gap and Test loss/ }).waitFor();
});

test("each core gets a worker, and their number changes no digit", async (t) => {
  const tables = [];
  for (const cores of [1, 3]) {
    const prepare = `Object.defineProperty(navigator, "hardwareConcurrency", { value: ${cores} })`;
    const page = await open(t, withoutWebGpu, ["train.steps=300", "sweep.seeds=2", "plain=1"], { prepare });
    await expectState(page, "done");
    assert.equal(page.workers().length, cores);
    tables.push(await resultRows(page));
  }
  assert.deepEqual(tables[0], tables[1]);
});

test("training goes on with no frames and no timers, as in a hidden tab", async (t) => {
  const page = await open(t, withoutWebGpu, [...LONGER, "autorun=0"]);
  await expectState(page, "ready");
  await page.evaluate(() => {
    self.ended = new Promise((resolve) =>
      new MutationObserver(() => {
        const { state } = document.body.dataset;
        if (state === "running") self.requestAnimationFrame = self.setTimeout = self.setInterval = () => 0;
        else resolve(state);
      }).observe(document.body, { attributeFilter: ["data-state"] }),
    );
  });
  await page.mouse.click(1040, 26);
  assert.equal(await page.evaluate(() => self.ended), "done");
});

test("when the GPU is lost, the CPU carries on to the native numbers, and the page says so", async (t) => {
  const browser = await launch(SOFTWARE_WEBGPU);
  const keys = [...SMALL, "train.momentum=0.5", "sweep.steps=[10,8000]", "train.momentum_steps=5", "train.step_size=0.001", "device=gpu"];
  const page = await open(t, browser, keys);
  t.after(() => browser.close());
  await page.waitForSelector("body[data-device=gpu] #results td", { state: "attached" });
  await page.waitForTimeout(3000);
  await (await browser.newBrowserCDPSession()).send("Browser.crashGpuProcess");
  await expectState(page, "done");
  assert.equal(await page.getAttribute("body", "data-device"), "cpu");
  assert.match(await page.textContent("#status"), /Carrying on on the CPU, because the GPU .* failed/);
  await expectNativeNumbers(t, page, page.url());
  // The canvas went with it.
  await page.getByText("The GPU that drew the app was lost").waitFor();
  await page.getByRole("img", { name: /Generalization gap/ }).waitFor();
});

test("a long sweep waits for Run, and the page answers Stop while it trains", async (t) => {
  const page = await open(t, withoutWebGpu, ["train.steps=10000000"]);
  await expectState(page, "ready");
  for (const state of ["running", "ready", "running", "ready"]) {
    await page.mouse.click(1040, 26);
    await (state === "running" ? page.waitForSelector("body[data-state=running][data-device=cpu]") : expectState(page, state));
  }
});

test("Pause holds the workers, and Resume goes on to the native numbers", async (t) => {
  const prepare = () => {
    self.messages = 0;
    self.Worker = class extends Worker {
      constructor(script) {
        super(script);
        this.addEventListener("message", () => self.messages++);
      }
    };
  };
  const page = await open(t, withoutWebGpu, [...LONGER, "autorun=0"], { prepare });
  await expectState(page, "ready");
  await click(page, 1040, 26);
  await click(page, 960, 26);
  await page.waitForSelector("#status:text('Paused.')", { state: "attached" });
  // A worker that trains sends a batch of messages ten times a second.
  const count = () => page.waitForTimeout(600).then(() => page.evaluate("messages"));
  while ((await count()) !== (await count()));
  assert.equal(await page.textContent("#status"), "Paused.");
  await click(page, 960, 26);
  await expectState(page, "done");
  await expectNativeNumbers(t, page, page.url());
});

test("on a phone, the first swipe scrolls the whole app, and a tap runs it", async (t) => {
  const page = await open(t, withoutWebGpu, [...SMALL, "autorun=0"], { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true });
  await expectState(page, "ready");
  const headline = () => page.waitForTimeout(1000).then(() => page.screenshot({ clip: { x: 0, y: 100, width: 300, height: 26 } }));
  const before = await headline();
  await swipeUp(page, 180, 340);
  assert.notDeepEqual(await headline(), before);
  await page.touchscreen.tap(310, 24);
  await expectState(page, "done");
});

test("a preset of the paper opens on its stored results", async (t) => {
  const page = await open(t, withoutWebGpu, ["preset=notmnist-tuned"]);
  await expectState(page, "done");
  assert.equal(await page.locator("#results tbody tr").count(), 32);
  assert.match(await page.textContent("#status"), /plain SGD \(best at α = 0\.01\)/);
});

test("the page exports pictures, tables and scripts", async (t) => {
  const page = await open(t, withoutWebGpu, [...SMALL, "title=<b>ö</b>"]);
  await expectState(page, "done");
  await click(page, 897, 26);
  const saved = async (x, y) => {
    const [download] = await Promise.all([page.waitForEvent("download"), click(page, x, y)]);
    return [download.suggestedFilename(), readFileSync(await download.path())];
  };
  const [[svgName, svg], [, png], [, csv], [, script]] = [await saved(334, 197), await saved(388, 197), await saved(336, 263), await saved(492, 400)];
  assert.deepEqual([svgName, png.toString("latin1", 1, 4), png.readUInt32BE(16)], ["b-ö-b.svg", "PNG", 3 * svg.toString().match(/width="(\d+)"/)[1]]);
  assert.match(svg.toString(), /<title>&lt;b&gt;ö&lt;\/b&gt;<\/title>/);
  assert.equal(csv.toString().trim().split("\n").length, 67);
  assert.match(script.toString(), /^TITLE = "<b>ö<\/b>"$/m);
});

test("the xtask serves the site", async (t) => {
  const server = spawn("cargo", ["xtask", "serve", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  let address;
  for await (const line of createInterface({ input: server.stdout })) {
    if ((address = line.match(/http:\S+/)?.[0])) break;
  }
  const page = await newPage(t, withoutWebGpu, [address]);
  await page.goto(`${address}#${SMALL.join("&")}`);
  await expectState(page, "done");
});
