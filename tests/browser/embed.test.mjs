// Embeds inside other people's pages.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SMALL, expectNativeNumbers, expectState, launch, newPage, resultRows, serve, swipeUp } from "./support.mjs";

const [site, course, browser] = [await serve({ allowsCors: true }), await serve({ host: "localhost" }), await launch()];
after(() => Promise.all([browser.close(), site.close(), course.close()]));

const address = (...keys) => `${site.address}index.html#${[...SMALL, "embed=1", ...keys].join("&")}`;
const frame = (keys, attributes = 'width="700" height="520"') => `<iframe src="${address(...keys).replaceAll("&", "&amp;")}" ${attributes}></iframe>`;

/** A page of another site, with this in its body. */
async function hostPage(t, body, options) {
  course.files.set("page.html", `<!doctype html><link rel="icon" href="data:,"><body>${body}`);
  const page = await newPage(t, browser, [site.address, course.address], options);
  await page.goto(`${course.address}page.html`);
  return [page, ...page.mainFrame().childFrames()];
}

const figure = (scope) => scope.getByRole("img", { name: /Generalization gap/ });
/** A change trains again. */
async function afterChange(embed, change) {
  const before = await resultRows(embed);
  await change();
  await expectState(embed, "done");
  assert.notDeepEqual(await resultRows(embed), before);
}

test("across sites, it shows a poster, and loads the program on a click", async (t) => {
  site.files.set("poster.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
  site.requests.length = 0;
  const [page, embed] = await hostPage(t, frame(["poster=poster.svg"]));
  await embed.locator("#poster").waitFor();
  await embed.getByRole("heading", { name: "Early momentum on Fashion-MNIST" }).waitFor();
  await page.waitForLoadState("networkidle");
  assert.deepEqual(site.requests.map(({ name }) => name), ["index.html", "poster.svg"]);
  await embed.getByRole("button", { name: "Start the experiment" }).click();
  await expectState(embed, "done");
  await figure(embed).waitFor();
  await expectNativeNumbers(t, embed, address());
});

test('it trains, and shows stored results, with sandbox="allow-scripts"', async (t) => {
  const sandbox = 'sandbox="allow-scripts" width="700" height="520"';
  const stored = `<iframe src="${site.address}#preset=notmnist-tuned&embed=1&autorun=1" ${sandbox}></iframe>`;
  const app = `<iframe src="${site.address}#${SMALL.join("&")}" ${sandbox}></iframe>`;
  const [, embed, ...others] = await hostPage(t, frame(["autorun=1", "controls=seeds"], sandbox) + stored + app, { viewport: { width: 1500, height: 1100 } });
  for (const each of [embed, ...others]) await expectState(each, "done");
  await afterChange(embed, () => embed.getByRole("slider", { name: "Seeds" }).press("ArrowRight"));
  await others[0].getByRole("cell", { name: "SGDEM" }).waitFor();
});

test("in a closed details element, it is drawn once that opens", async (t) => {
  const [page, embed] = await hostPage(t, `<details><summary>More</summary>${frame(["autorun=1"])}</details>`);
  await expectState(embed, "done");
  await page.click("summary");
  await figure(embed).waitFor();
  await embed.waitForFunction(() => document.querySelector("#content img").naturalWidth > 600);
});

test("twenty on one page all train and draw", async (t) => {
  const frames = Array.from({ length: 20 }, (_, seed) => frame(["autorun=1", `sweep.first_seed=${seed}`], 'width="340" height="340"'));
  const [, ...embeds] = await hostPage(t, frames.join(""), { viewport: { width: 1800, height: 1450 } });
  const tables = new Set();
  for (const embed of embeds) {
    await expectState(embed, "done");
    await figure(embed).waitFor();
    tables.add(String(await resultRows(embed)));
  }
  assert.equal(tables.size, 20);
});

test("the host keeps its focus while an embed or the whole app loads", async (t) => {
  const [page] = await hostPage(t, '<input id="notes">');
  await page.focus("#notes");
  const app = `<iframe src="${site.address}#${SMALL.join("&")}" width="350" height="520"></iframe>`;
  await page.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), frame(["autorun=1"]) + app);
  while (page.frames().length < 3) await page.waitForEvent("frameattached");
  for (const embed of page.frames().slice(1)) await expectState(embed, "done");
  await page.keyboard.type("still here");
  assert.equal(await page.inputValue("#notes"), "still here");
});

test("the host scrolls under the wheel, and Tab goes through the controls and out", async (t) => {
  const body = `<input id="before">${frame(["autorun=1", "controls=step_size,activation"])}<input id="after"><div style="height:3000px"></div>`;
  const [page, embed] = await hostPage(t, body);
  await expectState(embed, "done");
  await figure(embed).hover();
  await page.mouse.wheel(0, 120);
  await page.waitForFunction(() => scrollY > 0);

  await page.focus("#before");
  const visited = [];
  while (visited.length < 20 && (await page.evaluate(() => document.activeElement.id)) !== "after") {
    await page.keyboard.press("Tab");
    await page.waitForTimeout(50);
    visited.push(await embed.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent.slice(0, 20)));
  }
  const remedies = await embed.locator("#cautions button").allTextContents();
  assert.ok(remedies.includes("Tune the step size"));
  assert.deepEqual(visited.slice(0, -1), ["Open the lab", "Figure", "Curves", "Table", "Notes", ...remedies, "Step size α", "Activation"]);
});

test("a caution's remedy trains again", async (t) => {
  const [, embed] = await hostPage(t, frame(["autorun=1"]));
  await expectState(embed, "done");
  await afterChange(embed, () => embed.getByRole("button", { name: "Tune the step size" }).click());
});

for (const [width, height] of [[320, 480], [700, 420], [1300, 800]]) {
  test(`it fits a box of ${width} by ${height}`, async (t) => {
    const [, embed] = await hostPage(t, frame(["autorun=1", "controls=step_size,train_size"], `width="${width}" height="${height}" style="border:0"`), { viewport: { width: 1400, height: 900 } });
    await expectState(embed, "done");
    await figure(embed).waitFor();
    assert.deepEqual(await embed.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]), [width, height]);
  });
}

test("on a phone, a tap reads a mark, and a swipe scrolls the host", async (t) => {
  const body = `<meta name="viewport" content="width=device-width">${frame([], 'width="100%" height="520" style="border:0"')}<div style="height:3000px"></div>`;
  const [page, embed] = await hostPage(t, body, { viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true });
  await embed.getByRole("button", { name: "Start the experiment" }).tap();
  await expectState(embed, "done");
  await embed.getByRole("button", { name: "Test loss" }).tap();
  const image = embed.getByRole("img", { name: /^Test loss/ });
  const [, x, y] = decodeURIComponent(await image.getAttribute("src")).match(/<circle cx="([\d.]+)" cy="([\d.]+)"/).map(Number);
  await image.tap({ position: { x, y } });
  await embed.getByText(/Test loss: \d/).first().waitFor();
  await swipeUp(page, 180, 300);
  await page.waitForFunction(() => scrollY > 0);
});

test("every kind of control trains again, and refused text is explained", async (t) => {
  const [, embed] = await hostPage(t, frame(["autorun=1", "controls=momentum,batch_size,hidden,weight_decay"]));
  await expectState(embed, "done");
  const type = (text) => embed.getByLabel("Weight decay γ").fill(text).then(() => embed.getByLabel("Weight decay γ").press("Enter"));
  await afterChange(embed, () => embed.getByRole("checkbox", { name: "0.8" }).check());
  await afterChange(embed, () => embed.getByRole("slider", { name: "Batch size" }).press("ArrowLeft"));
  await afterChange(embed, () => embed.getByLabel("Model").selectOption({ label: "Linear" }));
  await afterChange(embed, () => type("0.01"));
  await type("-1");
  await embed.getByText("`train.weight_decay` must be a number from 0").waitFor();
  const link = await embed.getByRole("link", { name: "Open the lab" }).evaluate((link) => link.href);
  assert.match(link, /model.kind=linear.*train.batch_size=7&train.weight_decay=0.01.*sweep.momentum=%5B0.5,0.8,0.9,0.95%5D/);
  await expectNativeNumbers(t, embed, link);
});

test("homework asks for a name, hides the verdict, and gives a report whose link repeats its numbers", async (t) => {
  const [, embed] = await hostPage(t, frame(["autorun=1", "homework=1", "verdict=0"]));
  for (const name of [" ", "Student Ö"]) {
    await embed.getByLabel("Your name").fill(name);
    await embed.getByRole("button", { name: "Find out" }).click();
    assert.equal(await embed.evaluate(() => document.activeElement.id), name.trim() ? "prediction" : "name");
  }
  await embed.getByRole("textbox", { name: "What do you expect to see?" }).fill("A & B");
  await embed.getByRole("button", { name: "Find out" }).click();
  await expectState(embed, "done");
  assert.match(await embed.textContent("#status"), /^The verdict is left to you/);
  await embed.getByRole("button", { name: "Report" }).click();
  const report = await embed.getByLabel("The report").inputValue();
  assert.match(report, /Homework of Student Ö, with the seeds of that name.\nLink: .*\nPrediction: A & B\n[^]*\n0.95 \| 30 \| \d/);
  await expectNativeNumbers(t, embed, report.match(/Link: (.*)/)[1]);
});

test("homework outlasts a reload of its host, where frames may have storage", async (t) => {
  site.files.set("week.html", `<link rel="icon" href="data:,">${frame(["autorun=1", "homework=1", "name=Student"])}`);
  const page = await newPage(t, browser, [site.address]);
  await page.goto(`${site.address}week.html`);
  const embed = page.frameLocator("iframe");
  await embed.getByRole("textbox", { name: "What do you expect to see?" }).fill("A wider gap");
  await embed.getByRole("button", { name: "Find out" }).click();
  await page.frames()[1].waitForURL(/prediction=/);
  await page.goto(`${site.address}week.html?again`);
  await embed.getByRole("button", { name: "Report" }).click();
  assert.match(await embed.getByLabel("The report").inputValue(), /Prediction: A wider gap/);
});

test("the three embeds of the sample course page work", async (t) => {
  const page = await newPage(t, browser, [site.address], { viewport: { width: 900, height: 2800 } });
  await page.goto(`${site.address}course.html`, { waitUntil: "networkidle" });
  const [ravine, sweep, homework] = page.mainFrame().childFrames();
  for (const embed of [ravine, sweep, homework]) await embed.click("#load");
  await homework.getByLabel("Your name").fill("Student");
  for (const embed of [ravine, homework]) await embed.locator("#choices button").first().click();
  for (const embed of [ravine, sweep, homework]) await expectState(embed, "done");
  await ravine.getByRole("slider", { name: "Training time" }).waitFor();
});
