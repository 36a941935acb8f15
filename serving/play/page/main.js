// Runs the game: what is sent when, and what a key or a button does.
// A scene has `draw`, which gives its picture and the buttons under it, and may have `say`, `notice` and `keys`.

import * as boards from "./boards.js";
import { cards } from "./cards.js";
import { chess } from "./chess.js";
import { declared } from "./declared.js";
import { $, button, element, signed, WAYS } from "./dom.js";
import { moveFocus, restoreFocus } from "./focus.js";
import { drawHint, drawMoves, drawScores, hinted } from "./panels.js";
import { call } from "./server.js";

const SCENES = { ...boards, cards, chess, declared };
const PAUSE = { alone: 80, together: 700 }; // Milliseconds before a bot's move.
const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };

let about, view, hint, timer;
let chosen = []; // The start of a move, in the scene's own terms.
let asked = 0; // Counts the requests that change the table, so that a late answer is dropped.
let busy = false, isGone = false;
let tap, movingTap; // The last click, and the last one that made a move.

function report(text) {
  $("error").hidden = !text;
  $("error").textContent = text ?? "";
}

const ask = (path, body) => call(path, body, report);
const own = (route, body) => [`tables/${view.table}/${route}`, { turn: view.turn, ...body }];

function setBusy(value) {
  busy = value;
  $("table").setAttribute("aria-busy", value);
}

async function change(path, body, isBotsStep = false) {
  const number = ++asked;
  clearTimeout(timer);
  setBusy(true);
  let answer, notice;
  try {
    answer = await ask(path, body);
  } catch (error) {
    notice = error.message;
    isGone ||= error.status === 404;
    if (error.status === 409) answer = await ask("tables/resume", { table: view.table }).catch(() => null);
  }
  if (number !== asked) return;
  if (answer) accept(answer);
  else resetChoices();
  if (notice || !isBotsStep) report(notice); // A notice lasts until the person's next action.
  setBusy(false);
}

function accept(answer) {
  [view, hint, chosen, isGone] = [answer, null, [], false];
  if (view.scene.opening && view.moves.length === view.count) view.moves.unshift(view.scene.opening);
  sessionStorage.table = view.table;
  resetChoices();
  draw();
  if (!view.scores && !view.legal.length) {
    timer = setTimeout(() => change(...own("step"), true), $("pace").value * (about.seats > 1 ? PAUSE.together : PAUSE.alone));
  }
}

function resetChoices() {
  $("seat").value = String((view ?? about).seat);
  $("level").value = view?.level ?? about.level;
}

function play(move) {
  if (busy) return;
  movingTap = tap;
  return change(...own("step", { move }));
}

function start() {
  const isUnderWay = view?.count && view.seat !== null && !view.scores && !isGone;
  if (isUnderWay && !confirm("Leave this game, and start a new one?")) return resetChoices();
  change("tables", { seat: JSON.parse($("seat").value), level: about.level && Number($("level").value), leave: view?.table });
}

function takeBack() {
  if (!view.back || (busy && view.legal.length)) return;
  const anyway = view.back === "shown";
  if (anyway && !confirm("A hidden card or a die may have been shown since your move. Take it back anyway?")) return;
  // A bot's move may be on its way, and then the turn is not known.
  change(...own("back", { anyway, ...(busy && { turn: null }) }));
}

async function askForHint() {
  if (!view.legal.length || busy) return;
  const number = asked, answer = await ask(...own("hint")).catch((error) => report(error.message));
  if (!answer || number !== asked) return;
  hint = answer;
  draw();
  showChoices();
}

async function download() {
  const log = await ask(...own("log")).catch((error) => report(error.message));
  if (!log) return;
  const href = URL.createObjectURL(new Blob([log.line], { type: "application/jsonl" }));
  Object.assign(element("a"), { href, download: "game.jsonl" }).click();
}

const side = (seat) => about.sides[seat] ?? `Seat ${seat}`;
const who = (seat) => (seat === view.seat ? "You" : about.seats > 1 ? side(seat) : "The bot");
const steers = () => view.legal.length > 0 && view.legal.every((move) => move in WAYS);

function status() {
  const { scores, seat, legal, movers } = view;
  if (!scores) return legal.length ? "Your move" : `${who(movers[0])} to move`;
  if (scores.length === 1) return `Game over: ${signed(scores[0])}`;
  const winners = [...scores.keys()].filter((each) => scores[each] === Math.max(...scores));
  if (winners.length === scores.length) return "A draw";
  if (winners.includes(seat)) return winners.length > 1 ? "You share the win" : "You win";
  return `${winners.map(who).join(", ")} ${winners.length > 1 ? "win" : "wins"}`;
}

// On a phone they may lie below the screen's edge, or under the hint.
const showChoices = () => (document.querySelector(".nearby") ?? $("actions")).scrollIntoView({ block: "nearest" });

// What a scene draws from.
function table() {
  const choose = (start) => {
    chosen = start;
    draw();
    showChoices();
  };
  return { view, chosen, choose, play, who, offer: (node, moves) => hinted(node, moves, hint) };
}

function draw() {
  const scene = SCENES[view.scene.kind], shown = table();
  const [picture, actions] = scene.draw(shown), say = (move, isNext) => scene.say?.(shown, move, isNext) ?? [move];
  $("scene").replaceChildren(picture);
  $("actions").replaceChildren(...actions, ...(view.scores ? [button("", "again", start, "Play again")] : []));
  $("status").textContent = [status(), scene.notice?.(shown)].filter(Boolean).join(" · ");
  $("help").hidden = view.seat === null;
  $("ask").disabled = !view.legal.length;
  $("back").disabled = !view.back;
  $("log").hidden = !view.hasLog;
  const keys = steers() ? "The arrows steer." : `Tab or the arrows go from choice to choice. ${scene.keys?.(shown) || "Enter takes it."}`;
  $("keys").textContent = `${keys} H gives a hint, U takes back, and N starts a new game.`;
  drawHint(hint, say);
  drawScores(view, who, `${about.game} ${about.bot}`);
  drawMoves(view, who, say);
  restoreFocus();
}

// The second half of a double tap would land on whatever has taken the first one's place.
$("table").addEventListener("click", (event) => {
  const { clientX: x, clientY: y } = event, time = Date.now();
  tap = event.detail ? { time, x, y } : null;
  const isNear = tap && movingTap && time - movingTap.time < DOUBLE_TAP.milliseconds && Math.hypot(x - movingTap.x, y - movingTap.y) < DOUBLE_TAP.pixels;
  if (isNear && !steers()) event.stopPropagation();
}, true);

let steering = Promise.resolve(); // Quick presses wait their turn.

document.addEventListener("keydown", (event) => {
  if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase(), way = key.startsWith("arrow") && key.slice(5);
  tap = null;
  if (way && steers()) {
    event.preventDefault();
    if (!(event.repeat && busy)) steering = steering.then(() => view.legal.includes(way) && play(way));
  } else if (event.target.matches("select, ol")) return;
  else if (way) {
    event.preventDefault();
    moveFocus(way);
  } else if (key === "enter" && event.repeat) event.preventDefault();
  else if (key === "escape") table().choose([]);
  else ({ h: askForHint, u: takeBack, n: start })[key]?.();
});

about = await ask("about");
$("game").textContent = about.title;
$("bot").textContent = `with ${about.bot}`;
document.title = `${about.title} · Sparring`;
$("rules").hidden = !about.rules.length;
$("rules").append(...about.rules.map((text) => element("p", "", text)));
$("levels").hidden = !about.level;
$("seat").append(...Array.from({ length: about.playable ? about.seats : 0 }, (_, seat) => new Option(side(seat), seat)), new Option("Watch", "null"));
for (const id of ["seat", "level"]) {
  $(id).addEventListener("change", () => {
    $(id).blur(); // So that the arrows go to the game.
    start();
  });
}
for (const [id, action] of Object.entries({ new: start, ask: askForHint, back: takeBack, log: download })) $(id).addEventListener("click", action);
resetChoices();

// A duplicated tab inherits the storage of a page that is still open. It gets a copy of that game.
const copy = Boolean(sessionStorage.isOpen);
sessionStorage.isOpen = "yes";
addEventListener("pagehide", () => delete sessionStorage.isOpen);
addEventListener("pageshow", () => (sessionStorage.isOpen = "yes"));
const stored = sessionStorage.table;
if (copy) delete sessionStorage.series;
const resumed = stored && (await ask("tables/resume", { table: stored, copy }).catch(() => null));
if (resumed) {
  accept(resumed);
  setBusy(false);
} else {
  await change("tables", { seat: about.seat, level: about.level });
  if (stored && view) report("Your last game has expired, or its rules have changed. This is a new one.");
}
