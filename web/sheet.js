// Shows the app as HTML, from what `src/app/sheet/` describes. It needs no WebGL, and takes no key, wheel or touch.
/* global make, makeControl, part, setText, tableParts */
/* exported SheetView */

/** @typedef {{text: string, remedy: string | null}} Caution */
/** @typedef {{needs_name: boolean, needs_prediction: boolean, text: string, choices: string[]}} Question */
/**
 * @typedef {{
 *   title: string, text: string, question: Question | null, why_a_name: string, headline: string, detail: string,
 *   warnings: string[], cautions: Caution[], has_failed: boolean, status: string, is_stored: boolean, progress: number | null, button: string | null,
 *   controls: Control[], tabs: string[], tab: number, takes_data: boolean, intake: Intake | null
 * }} Sheet
 */
/** @typedef {{state: string, problem: string, details: string[], columns: string[][], controls: Control[], is_ready: boolean}} Intake */
/**
 * @typedef {{Figure: {svg: string, alt: string, is_outdated: boolean}} | {Tables: [string, string[][]][]} |
 *   {Words: [string, string][]} | {Report: string} | {Notice: string}} Content
 */

class SheetView {
  #session;
  #drops;
  #poll;
  #remark;
  /** @type {Map<string, Widget>} */
  #widgets = new Map();
  /** @type {Map<string, string>} What each part was last built from. */
  #built = new Map();
  #image = make("img");
  #isDue = false;

  /**
   * @param {Session} session
   * @param {Drops} drops
   * @param {() => void} poll Has the session take in a change.
   * @param {string} remark Why this is shown, if the whole app was asked for.
   */
  constructor(session, drops, poll, remark) {
    this.#drops = drops;
    this.#session = session;
    this.#poll = poll;
    this.#remark = remark;
    part("sheet").hidden = false;
    part("to-app").hidden = remark !== "";
    part("press").onclick = () => this.#act("Press");
    part("own-data").onclick = () => this.#act("OpenIntake");
    part("intake-file").onclick = () => drops.pick(false);
    part("intake-folder").onclick = () => drops.pick(true);
    part("intake-train").onclick = () => this.#act("TrainOnIntake");
    part("intake-close").onclick = () => this.#act("CloseIntake");
    // A sandbox may forbid submitting, so the form never does.
    part("question").onkeydown = (event) => {
      if (event.key === "Enter" && event.target === part("name")) event.preventDefault();
    };
    this.#image.onpointermove = this.#image.onpointerdown = (event) => this.#point(event);
    this.#image.onpointerleave = ({ pointerType }) => (part("tip").hidden ||= pointerType === "mouse");
    this.#image.onclick = ({ offsetX, offsetY }) => this.#act({ Pick: { at: [offsetX, offsetY] } });
    // Not drawn at once, since that may change the size again.
    new ResizeObserver(() => this.drawSoon()).observe(part("stage"));
    this.#linkToApp();
    this.draw();
  }

  drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    // A frame that is out of sight is not drawn.
    requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.#isDue = false;
    /** @type {Sheet} */
    const sheet = JSON.parse(this.#session.sheet(this.#room()));
    const { title, text, headline, detail, question, button, progress } = sheet;
    const texts = { title, text, headline, detail, count: sheet.status, press: button ?? "Run", "why-a-name": sheet.why_a_name };
    Object.entries(texts).forEach(([id, words]) => setText(part(id), words));
    const focused = document.activeElement;
    part("press").hidden = !button || question !== null || sheet.intake !== null;
    part("question").hidden = question === null || sheet.intake !== null;
    part("bench").hidden = question !== null || sheet.intake !== null;
    part("intake").hidden = sheet.intake === null;
    part("own-data").hidden = !sheet.takes_data || sheet.intake !== null;
    this.#drops.isWanted = sheet.takes_data || sheet.intake !== null;
    part("count").classList.toggle("stored", sheet.is_stored);
    part("summary").classList.toggle("failed", sheet.has_failed);
    Object.assign(part("progress"), { hidden: progress === null, value: progress ?? 0 });

    const warnings = [this.#remark, ...sheet.warnings].filter(Boolean);
    this.#build("warnings", warnings, () => warnings.map((warning) => make("p", {}, warning)));
    this.#build("cautions", sheet.cautions, () => sheet.cautions.map((caution, index) => this.#caution(caution, index)));
    this.#build("tabs", sheet.tabs, () => sheet.tabs.map((name, tab) => make("button", { onclick: () => this.#act({ Open: { tab } }) }, name)));
    [...part("tabs").children].forEach((tab, index) => (tab.ariaPressed = String(index === sheet.tab)));
    this.#showControls("controls", sheet.controls);
    if (sheet.intake) this.#showIntake(sheet.intake);
    else if (question) this.#ask(question);
    else this.#showContent();
    // Tab then goes on from here, and not from the top of the host's page.
    if (document.hasFocus() && focused !== document.body && (!focused?.isConnected || focused.closest("[hidden]"))) {
      part("title").focus({ preventScroll: true });
    }
  }

  /**
   * @param {Caution} caution
   * @param {number} index
   */
  #caution({ text, remedy }, index) {
    const onclick = () => this.#act({ Remedy: { caution: index } });
    const button = remedy === null ? [] : [make("button", { onclick, title: text }, remedy)];
    return make("p", {}, make("span", {}, `Caution: ${text} `), ...button);
  }

  /** @returns {string} */
  #room() {
    const { clientWidth: width, clientHeight: height } = part("stage");
    return JSON.stringify({ width, height, is_dark: document.documentElement.classList.contains("dark") });
  }

  /** @param {unknown} action */
  #act(action) {
    this.#session.act(JSON.stringify(action));
    this.#poll();
    this.draw();
    this.#linkToApp();
  }

  #linkToApp() {
    part("to-app").setAttribute("href", `#${this.#session.fragment(false) ?? ""}`);
  }

  /**
   * Fills a part anew if its source has changed.
   * @param {string} id
   * @param {unknown} source
   * @param {() => Node[]} children
   */
  #build(id, source, children) {
    const key = typeof source === "string" ? source : JSON.stringify(source);
    if (this.#built.get(id) === key) return;
    this.#built.set(id, key);
    part(id).replaceChildren(...children());
  }

  /** @param {Question} question */
  #ask({ needs_name, needs_prediction, text, choices }) {
    const [name, typed] = /** @type {HTMLInputElement[]} */ ([part("name"), part("prediction")]);
    setText(part("question-text"), text);
    [part("name-part").hidden, name.required, typed.hidden] = [!needs_name, needs_name, choices.length > 0];
    [name.disabled, typed.required] = [!needs_name, needs_prediction && choices.length === 0];
    const isValid = () => name.reportValidity() && Object.assign(typed, { value: typed.value.trim() }).reportValidity();
    const answer = (/** @type {string} */ prediction) => isValid() && this.#act({ Answer: { name: name.value, prediction } });
    const buttons = choices.map((choice) => make("button", { type: "button", onclick: () => answer(choice) }, choice));
    const findOut = make("button", { type: "button", className: "main", onclick: () => answer(typed.value) }, "Find out");
    this.#build("choices", choices, () => (choices.length > 0 ? buttons : [findOut]));
  }

  /** @param {Intake} intake */
  #showIntake({ state, problem, details, columns, controls, is_ready }) {
    setText(part("intake-state"), state);
    setText(part("intake-problem"), problem);
    this.#build("intake-details", details, () => details.map((line) => make("p", {}, line)));
    this.#build("intake-columns", columns, () => tableParts(columns));
    this.#showControls("intake-controls", controls);
    part("intake-train").toggleAttribute("disabled", !is_ready);
  }

  /**
   * @param {string} id
   * @param {Control[]} controls
   */
  #showControls(id, controls) {
    // A key may be listed twice. Its place is no part of its name, since controls before it come and go.
    const names = controls.map(({ key, input }, place) => `${controls.slice(0, place).filter((other) => other.key === key).length} ${key} ${input}`);
    const widgets = controls.map((control, place) => {
      const set = (/** @type {string[]} */ texts) => this.#act({ Set: { key: control.key, texts } });
      const widget = this.#widgets.get(names[place]) ?? makeControl(control, set);
      this.#widgets.set(names[place], widget);
      widget.show(control.offers);
      return widget.element;
    });
    const box = part(id);
    [...box.children].filter((old) => !widgets.some((widget) => widget === old)).forEach((old) => old.remove());
    widgets.forEach((widget, place) => box.children[place] === widget || box.insertBefore(widget, box.children[place] ?? null));
  }

  #showContent() {
    const json = this.#session.content(this.#room());
    /** @type {Content} */
    const content = JSON.parse(json);
    const canScroll = "Tables" in content || "Words" in content;
    Object.assign(part("content"), { tabIndex: canScroll ? 0 : -1, role: canScroll ? "region" : null, ariaLabel: canScroll ? "The open tab" : null });
    if ("Figure" in content) {
      const { svg, alt, is_outdated } = content.Figure;
      if (this.#built.get("image") !== svg) this.#image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
      this.#built.set("image", svg);
      Object.assign(this.#image, { alt, className: is_outdated ? "outdated" : "", draggable: false });
      return this.#build("content", "figure", () => [this.#image]);
    }
    part("tip").hidden = true;
    this.#build("content", json, () => {
      if ("Notice" in content) return [make("p", { className: "notice" }, content.Notice)];
      if ("Words" in content) return content.Words.flatMap(([heading, text]) => [make("h2", {}, heading), make("p", {}, text)]);
      if ("Tables" in content) return content.Tables.flatMap(([caption, rows]) => [make("small", {}, caption), make("table", {}, ...tableParts(rows))]);
      const field = make("textarea", { value: content.Report, readOnly: true, ariaLabel: "The report" });
      const copy = make("button", { className: "main" }, "Copy the report");
      copy.onclick = () => {
        field.select();
        // Unlike the clipboard's own interface, this works in a frame that was given no permission.
        setText(copy, document.execCommand("copy") ? "Copied" : "Now copy the selected text");
      };
      return [copy, field];
    });
  }

  /** @param {PointerEvent} event */
  #point({ offsetX, offsetY }) {
    /** @type {[[number, number], string] | null} */
    const mark = JSON.parse(this.#session.describe(offsetX, offsetY));
    const tip = Object.assign(part("tip"), { hidden: mark === null });
    if (!mark) return;
    const [[x, y], words] = mark;
    setText(tip, words);
    const left = Math.max(0, Math.min(x - tip.offsetWidth / 2, this.#image.width - tip.offsetWidth));
    const top = y > tip.offsetHeight + 12 ? y - tip.offsetHeight - 12 : y + 12;
    Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
  }
}
