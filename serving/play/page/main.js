// Talks to the server, and draws all but the scene itself.

import * as boards from "./boards.js";
import { cards } from "./cards.js";
import { element, signed } from "./dom.js";

const SCENES = { ...boards, cards };
const TITLES = { big2: "Big 2", connect4: "Connect Four", chess: "Chess", durak: "Durak", witches: "Witches", snake: "Snake" };
const SIDES = { chess: ["White", "Black"], connect4: ["Red", "Yellow"] };
const PAUSE = { alone: 80, together: 600 }; // Milliseconds before a bot's move.
const HINTS = 7;

const $ = (id) => document.getElementById(id);
const chosen = new Set();
let about, view, timer;
let asked = 0; // Counts the requests that change the table, so that a late answer is dropped.
let busy = false;

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is `sparring play` still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function report(error) {
  $("error").hidden = !error;
  $("error").textContent = error?.message ?? "";
}

async function change(path, body) {
  const number = ++asked;
  clearTimeout(timer);
  setBusy(true);
  try {
    const answer = await call(path, body);
    if (number === asked) accept(answer);
  } catch (error) {
    if (number === asked) report(error);
  } finally {
    if (number === asked) setBusy(false);
  }
}

function setBusy(value) {
  busy = value;
  $("table").setAttribute("aria-busy", value);
}

function accept(answer) {
  view = answer;
  sessionStorage.table = view.table;
  chosen.clear();
  report(null);
  $("hint").replaceChildren();
  draw();
  if (!view.scores && !view.legal.length) {
    timer = setTimeout(step, $("pace").value * (about.seats > 1 ? PAUSE.together : PAUSE.alone));
  }
}

const step = (move) => change(`tables/${view.table}/step`, { move });
const start = () => change("tables", { seat: JSON.parse($("seat").value), leave: view?.table });
const side = (seat) => SIDES[about.game]?.[seat] ?? `Seat ${seat}`;
const who = (seat) => (seat === view.seat ? "You" : about.seats > 1 ? side(seat) : "The bot");

function status() {
  const { scores, seat, legal, movers } = view;
  if (!scores) return legal.length ? "Your move" : `${who(movers[0])} to move`;
  if (scores.length === 1) return `Game over: ${signed(scores[0])}`;
  const winners = [...scores.keys()].filter((each) => scores[each] === Math.max(...scores));
  if (winners.length === scores.length) return "A draw";
  if (winners.includes(seat)) return winners.length > 1 ? "You share the win" : "You win";
  return `${winners.map(who).join(", ")} ${winners.length > 1 ? "win" : "wins"}`;
}

const choices = () => [...$("table").querySelectorAll("button:enabled")];

function draw() {
  const focused = document.activeElement;
  const play = (move) => busy || step(move);
  const [scene, actions] = SCENES[view.scene.kind]({ view, chosen, play, who, redraw: draw });
  $("scene").replaceChildren(scene);
  $("actions").replaceChildren(...actions);
  if (focused === document.body || !focused.isConnected) {
    (choices().find((each) => each.dataset.key === focused.dataset.key) ?? choices()[0])?.focus({ preventScroll: true });
  }
  $("status").textContent = status();
  $("help").hidden = view.seat === null || Boolean(view.scores);
  $("ask").disabled = !view.legal.length;
  $("result").hidden = !view.scores;
  $("scores").replaceChildren(
    ...(view.scores ?? []).flatMap((score, seat) => [element("dt", "", who(seat)), element("dd", "", signed(score))]),
  );
  $("moves").start = view.count;
  $("moves").replaceChildren(
    ...view.moves.map(({ seat, move }) => element("li", "", element("span", "", who(seat)), move ?? "(hidden)")).reverse(),
  );
}

async function askForHint() {
  if ($("ask").disabled) return;
  const number = asked;
  const hint = await call(`tables/${view.table}/hint`, {}).catch(report);
  if (!hint || number !== asked) return;
  // Sorted here, since an object lists keys that look like numbers in their own order.
  const best = Object.entries(hint.q_values ?? hint.probabilities).sort((a, b) => b[1] - a[1]);
  const likely = best.filter(([, amount], place) => !place || hint.q_values || amount >= 0.005);
  const rows = likely.slice(0, HINTS).map(([move, amount]) => {
    const bar = Object.assign(element("progress"), { value: hint.probabilities[move] });
    const figure = hint.q_values ? signed(amount) : `${Math.round(100 * amount)}%`;
    const worth = hint.values?.[move] === undefined ? "" : ` (${signed(hint.values[move])})`;
    return element("div", "", element("span", "", move), bar, element("span", "", figure + worth));
  });
  const value = hint.value === null ? "" : `It expects ${signed(hint.value)} from here.`;
  const line = hint.line?.length > 1 ? ` Likely line: ${hint.line.join(", ")}.` : "";
  $("hint").replaceChildren(...rows, element("p", "", value + line));
}

// Left and right go through the choices in order. Up and down go to the nearest one that way.
function moveFocus(key) {
  const all = choices();
  const here = all.indexOf(document.activeElement);
  const sign = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  if (here < 0 || key === "ArrowLeft" || key === "ArrowRight") return all.at((here + sign) % all.length)?.focus();
  const from = all[here].getBoundingClientRect();
  const distance = (node) => {
    const { x, y } = node.getBoundingClientRect();
    return sign * (y - from.y) > from.height / 2 ? Math.hypot(2 * (x - from.x), y - from.y) : Infinity;
  };
  all.reduce((best, each) => (distance(each) < distance(best) ? each : best), all[here]).focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, ol")) return;
  const key = event.key.toLowerCase();
  if (key === "h") askForHint();
  else if (key === "n" && (view?.scores || !view?.count || confirm("Leave this game?"))) start();
  else if (key.startsWith("arrow") && choices().length) {
    event.preventDefault();
    moveFocus(event.key);
  }
});

about = await call("about");
$("game").textContent = TITLES[about.game] ?? about.game;
$("bot").textContent = `with ${about.bot}`;
document.title = `${$("game").textContent} · Sparring`;
const seats = Array.from({ length: about.playable ? about.seats : 0 }, (_, seat) => new Option(side(seat), seat));
$("seat").append(...seats, new Option("Watch", "null"));
$("seat").addEventListener("change", start);
$("new").addEventListener("click", start);
$("ask").addEventListener("click", askForHint);

const resumed = sessionStorage.table && (await call("tables/resume", { table: sessionStorage.table }));
$("seat").value = String(resumed ? resumed.seat : about.seat);
setBusy(false);
if (resumed) accept(resumed);
else start();
