// The clean-up: shows the plan, and has exactly that plan carried out or a run put back.

import { $, $$, element, failure, note, setText } from "./dom.js";
import { go, place, termsOf } from "./place.js";
import { allSaved } from "./saving.js";
import { askHtml, latestOnly, runTask, wasAborted } from "./server.js";
import { poll, status } from "./status.js";

const nextSignal = latestOnly();
let approved = null; // the plan as it was when the question was put

const kinds = () => place.also?.split(",") ?? [];
const shown = () => $("#plan [data-digest]")?.dataset;

/** Gives the plan's digest. `again` starts over. */
export async function loadPlan(again) {
  const signal = nextSignal();
  for (const box of $$("#kinds input")) box.checked = kinds().includes(box.value);
  $("#plan").replaceChildren(note("Making the plan. Each copy is first read beside its keep."));
  try {
    $("#quarantine").replaceChildren(await askHtml("quarantine", { signal }));
    await allSaved();
    $("#plan").replaceChildren(await askHtml(`plan?${termsOf(place, ["also"])}`, { signal }));
  } catch (error) {
    if (!wasAborted(error)) $("#plan").replaceChildren(failure(error, again));
    throw Object.assign(error, { shown: true });
  }
  poll();
  return shown().digest;
}

export const leavePlan = () => nextSignal();

/** A plan is never swapped while it is being read; it is only marked. */
export function markOutdatedPlan() {
  if (shown()) $("#outdated").hidden = shown().stamp === status.stamp;
}

async function move(url, body) {
  const outcome = $("#outcome");
  const problem = ([path, reason]) => element("p", { className: "remark warns" }, `${path}: ${reason}`);
  $("#cleanup").inert = true;
  outcome.hidden = true;
  try {
    const { message, problems } = await runTask(url, body);
    outcome.replaceChildren(element("b", {}, message), ...problems.map(problem));
    outcome.classList.toggle("failed", problems.length > 0);
  } catch (error) {
    outcome.replaceChildren(element("b", {}, error.message));
    outcome.classList.add("failed");
  }
  $("#cleanup").inert = outcome.hidden = false;
  await poll();
}

const withKinds = (also) => go({ also: [...new Set(also)].sort().join(",") });

export const planActions = {
  apply() {
    approved = { digest: shown().digest, also: kinds() };
    setText($("#confirm h3"), `Move ${shown().going} to quarantine?`);
    $("#confirm").showModal();
  },
  confirm() {
    $("#confirm").close();
    return move("apply", approved);
  },
  "put-back": (button) => move(`put-back/${encodeURIComponent(button.dataset.run)}`),
  "add-kinds": (button) => withKinds([...kinds(), ...button.dataset.kinds.split(",")]),
};

$("#kinds").addEventListener("change", () => withKinds($$("#kinds :checked").map((box) => box.value)));
