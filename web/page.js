// Shows the cover, loads the program, and opens the link on a canvas or as a sheet.
/* global BUILD, Host, PARCEL, SheetView, Store, fetchProgramFile, isOwnSite, keptFragment, make, part, setState, setText, urlOf */

const CATCH_UP_MILLISECONDS = 100;

const fragment = location.hash.slice(1) || PARCEL?.fragment || "";
// The program reads the link. The cover needs a few of its keys before that has loaded.
const linkKeys = new Map(new URLSearchParams(fragment.replaceAll("+", "%2B").replaceAll("&amp;", "&")));
const isEmbed = linkKeys.get("embed") === "1";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {SheetView | undefined} */
let sheetView;

function applyTheme() {
  const theme = linkKeys.get("theme");
  document.documentElement.classList.toggle("dark", theme ? theme === "dark" : systemIsDark.matches);
  sheetView?.drawSoon();
}

function showCover() {
  const preset = linkKeys.has("experiment") || linkKeys.has("results") ? "" : (linkKeys.get("preset") ?? "quickstart");
  // A preset's title may name its data.
  const usual = linkKeys.has("data.source") ? undefined : new Map(Object.entries(BUILD.titles)).get(preset);
  const title = linkKeys.get("title")?.replace(/^(["'])(.*)\1$/s, "$2") || usual;
  if (title) setText(part("cover-title"), title);
  const address = linkKeys.get("poster");
  const poster = address && URL.canParse(address, document.baseURI) && urlOf(address);
  if (poster && isOwnSite(poster)) {
    const onload = () => {
      part("poster").hidden = false;
      part("emblem").remove();
    };
    Object.assign(part("poster"), { onload, src: poster.href });
  }
}

/** @returns {Promise<Program>} */
async function loadProgram() {
  const load = (/** @type {string} */ name) => fetchProgramFile(name).catch((reason) => Promise.reject(new Error(`${name}: ${reason}`)));
  // Not compiled as a stream, which needs a content type that some hosts do not send.
  const [script, module] = await Promise.all([load("sgdem.js"), load("sgdem_bg.wasm").then(WebAssembly.compile)]);
  document.head.append(make("script", { text: new TextDecoder().decode(script) }));
  await wasm_bindgen({ module_or_path: module });
  return { module, script: URL.createObjectURL(new Blob([script], { type: "text/javascript" })) };
}

/**
 * @param {Session} session
 * @returns {Promise<void>}
 */
async function showCanvas(session) {
  const [easel, toPlain] = [part("easel"), part("to-plain")];
  // eframe takes the focus as it starts, which in a frame would take it from the host.
  Object.assign(easel, { hidden: false, inert: window.top !== window });
  await session.attach(/** @type {HTMLCanvasElement} */ (part("app")));
  [easel.inert, toPlain.hidden] = [false, false];
  toPlain.onfocus = toPlain.onclick = () => toPlain.setAttribute("href", `#${session.fragment(true) ?? "plain=1"}`);
}

/** @returns {Promise<void>} */
async function start() {
  const [hadFocus, wantsCanvas] = [document.activeElement === part("load"), !isEmbed && linkKeys.get("plain") !== "1"];
  part("load").hidden = true;
  setText(part("cover-note"), "Loading…");
  setState("loading", "Loading…");
  const store = Store.open();
  const program = await loadProgram().catch((error) => {
    part("load").hidden = false;
    const needs = error instanceof WebAssembly.CompileError ? " It needs WebAssembly with SIMD." : "";
    throw new Error(`The app could not start (${error.message}).${needs}`);
  });
  const host = new Host(program, await store);
  const session = await wasm_bindgen.openSession(keptFragment() ?? fragment, host, wantsCanvas);

  let catchUp = 0;
  const poll = () => {
    clearTimeout(catchUp);
    const [hasNews, isBehind] = JSON.parse(session.poll());
    if (isBehind) catchUp = setTimeout(poll, CATCH_UP_MILLISECONDS);
    if (hasNews) sheetView?.drawSoon();
  };
  const showSheet = (/** @type {string} */ remark) => {
    if (sheetView) return;
    if (wantsCanvas) session.detach();
    part("easel").hidden = part("to-plain").hidden = part("cover").hidden = true;
    sheetView = new SheetView(session, host.drops, poll, remark);
    if (hadFocus && document.hasFocus()) part("title").focus({ preventScroll: true });
  };
  host.onMessage = poll;
  document.addEventListener("visibilitychange", () => session.keep());
  addEventListener("beforeunload", () => session.keep(), true);
  host.onCanvasLost = () => showSheet("The GPU that drew the app was lost, so this is the plain page. Reload for the whole app.");
  part("app").addEventListener("webglcontextlost", host.onCanvasLost);
  if (wantsCanvas) {
    await showCanvas(session).catch(() => showSheet("This browser has neither WebGPU nor WebGL 2 to draw the whole app, so this is the plain page."));
    part("cover").hidden = true;
  } else {
    showSheet("");
  }
  poll();
}

function startOrExplain() {
  start().catch((error) => {
    setText(part("cover-note"), error.message);
    setState("error", error.message);
  });
}

addEventListener("hashchange", () => location.reload());
systemIsDark.addEventListener("change", applyTheme);
applyTheme();
document.body.classList.toggle("embed", isEmbed);
showCover();
part("load").onclick = startOrExplain;
if (isEmbed && linkKeys.get("autorun") !== "1" && !part("files")) {
  part("load").hidden = false;
  setText(part("cover-note"), `It loads ${BUILD.megabytes} MB, and trains on your own device.`);
  setState("ready", "The experiment starts on a click.");
} else {
  startOrExplain();
}
