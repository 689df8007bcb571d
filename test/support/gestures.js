// The same few gestures in every vocabulary, so that one brain can drive any model's tools.

const [WIDTH, HEIGHT] = [1280, 720];
const SCROLL_PIXELS = 300;
const SCROLL_NOTCHES = 3;

/** A point in thousandths of the screenshot. */
function onGrid(x, y, highest = 999) {
  const scale = (value, size) => Math.min(Math.round((value / size) * 1000), highest);
  return { x: scale(x, WIDTH), y: scale(y, HEIGHT) };
}

function anthropic(family, toCall) {
  const at = (x, y) => (family === "browser" ? { target: { type: "coordinate", x, y } } : { coordinate: [x, y] });
  return {
    click: (x, y) => toCall("left_click", at(x, y)),
    type: (text) => toCall("type", { text }),
    enter: () => toCall("key", { text: family === "browser" ? "Enter" : "Return" }),
    scroll: (x, y) => toCall("scroll", { ...at(x, y), scroll_direction: "down", scroll_amount: SCROLL_NOTCHES }),
    screenshot: () => toCall("screenshot", {}),
  };
}

const actionTool = (family) => anthropic(family, (action, fields) => [family, { action, ...fields }]);
const toolset = (family) => anthropic(family, (member, fields) => [member, fields, { toolset: family }]);

function computerCalls(wrap, at = (x, y) => ({ x, y })) {
  const call = (action) => ["computer", wrap(action)];
  return {
    click: (x, y) => call({ type: "click", button: "left", ...at(x, y) }),
    type: (text) => call({ type: "type", text }),
    enter: () => call({ type: "keypress", keys: ["ENTER"] }),
    scroll: (x, y) => call({ type: "scroll", ...at(x, y), scroll_x: 0, scroll_y: SCROLL_PIXELS }),
    screenshot: () => call({ type: "screenshot" }),
  };
}

const gemini = {
  click: (x, y) => ["click", { ...onGrid(x, y), intent: "Click it" }],
  type: (text) => ["type", { text, intent: "Type it" }],
  enter: () => ["press_key", { key: "Enter", intent: "Confirm" }],
  scroll: (x, y) => ["scroll", { ...onGrid(x, y), direction: "down", intent: "See more" }],
  screenshot: () => ["take_screenshot", { intent: "Look" }],
};

const geminiLegacy = {
  click: (x, y) => ["click_at", onGrid(x, y)],
  type: (text, { x, y }) => ["type_text_at", { ...onGrid(x, y), text, press_enter: false, clear_before_typing: false }],
  enter: () => ["key_combination", { keys: "Enter" }],
  scroll: (x, y) => ["scroll_at", { ...onGrid(x, y), direction: "down" }],
  // This set has no screenshot. Opening the browser that is already open is answered with one.
  screenshot: () => ["open_web_browser", {}],
};

function yutori(enter) {
  const at = (x, y) => ({ coordinates: Object.values(onGrid(x, y, 1000)) });
  return {
    click: (x, y) => ["left_click", at(x, y)],
    type: (text) => ["type", { text }],
    enter: () => ["key_press", enter],
    scroll: (x, y) => ["scroll", { ...at(x, y), direction: "down", amount: SCROLL_NOTCHES }],
    // These sets have no screenshot. Waiting is answered with one.
    screenshot: () => ["wait", {}],
  };
}

const NATIVE = {
  "anthropic-computer": actionTool("computer"),
  "anthropic-browser": actionTool("browser"),
  "anthropic-computer-toolset": toolset("computer"),
  "anthropic-browser-toolset": toolset("browser"),
  "openai-computer": computerCalls((action) => ({ actions: [action] })),
  "openai-preview": computerCalls((action) => ({ action })),
  tzafon: computerCalls((action) => ({ action }), onGrid),
  gemini,
  "gemini-legacy": geminiLegacy,
  "yutori-n1": yutori({ key_comb: "Enter" }),
  "yutori-n1.5": yutori({ key: "enter" }),
};

/** Points in the range that a click tool's schema gives for them, which need not be pixels. */
function pointsOf(click) {
  const { x: across, y: down } = click?.parameters.properties ?? {};
  const scale = (value, size, { minimum = 0, maximum = size } = {}) => minimum + (value * (maximum - minimum)) / size;
  return (x, y) => ({ x: scale(x, WIDTH, across), y: scale(y, HEIGHT, down) });
}

function functionTools(tools) {
  const declared = (name) => tools.find((tool) => tool.name === name);
  const family = ["browser", "computer"].find(declared);
  if (family) return actionTool(family);
  const at = pointsOf(declared("computer_click") ?? declared("browser_click"));
  if (declared("computer_click"))
    return {
      click: (x, y) => ["computer_click", at(x, y)],
      type: (text) => ["computer_type", { text }],
      enter: () => ["computer_keypress", { keys: ["Enter"] }],
      scroll: (x, y) => ["computer_scroll", { ...at(x, y), scroll_y: SCROLL_PIXELS }],
      screenshot: () => ["computer_screenshot", {}],
    };
  return {
    click: (x, y) => ["browser_click", at(x, y)],
    type: (text) => ["browser_type", { text }],
    enter: () => ["browser_key", { text: "Enter" }],
    scroll: (x, y) => ["browser_scroll", { ...at(x, y), direction: "down" }],
    screenshot: () => ["browser_screenshot", {}],
  };
}

/**
 * Each gesture gives one call, for the first native tool that the request declares or else for its function tools.
 * Points are pixels of a 1280 by 720 screenshot, and scrolling goes down. Only legacy Gemini needs a point to type at.
 */
export function gesturesFor({ native: [kind], tools }) {
  const words = kind ? NATIVE[kind] : functionTools(tools);
  const call = ([name, input, form], extra) => [name, input, { ...(kind && { native: true }), ...form, ...extra }];
  return {
    click: (x, y, extra) => call(words.click(x, y), extra),
    type: (text, point) => call(words.type(text, point)),
    enter: () => call(words.enter()),
    scroll: (x, y) => call(words.scroll(x, y)),
    screenshot: () => call(words.screenshot()),
  };
}
