// @ts-check
// The alerts on a job's page.
import { api } from "./api.js";
import { act, element, show } from "./dom.js";
import { durationInWords, localTime } from "./durations.js";
import { number } from "./format.js";
import { input, part, redraw } from "./parts.js";
import { poll } from "./polling.js";
import { chosenChannels, chosenCondition, connectRuleForm } from "./rule_form.js";

/**
 * @typedef {object} Standing
 * @property {string} id
 * @property {string} state
 * @property {string} since
 * @property {{text: string}[] | null} firing
 * @property {string} [problem]
 * @property {number} undelivered
 * @property {string} [delivery_error]
 *
 * @typedef {import("./rule_form.js").Rule} Rule
 * @typedef {Rule & Standing} Alert
 */

const mostCasesShown = 5;

/** @param {Rule} rule */
function conditionInWords(rule) {
  const { above, below, chance = 0, surprise, stale_after: staleAfter, series, target } = rule;
  const subject = [target, series].filter(Boolean).join(" in ");
  const ofSubject = subject && ` of ${subject}`;
  if (chance) {
    const threshold = above === undefined ? `below ${below}` : `above ${above}`;
    const odds = `with a chance of ${number(100 * chance, 0.01)}% or more`;
    return rule.forecast_only
      ? `The forecast${ofSubject} goes ${threshold} ${odds}`
      : `A reading${ofSubject} is ${threshold}, or the forecast goes there ${odds}`;
  }
  if (surprise) {
    return `A reading${ofSubject} is rarer than 1 in ${number(1 / surprise, 1)}`;
  }
  return staleAfter ? `No reading${ofSubject} comes for ${durationInWords(staleAfter)}` : "The job or its source fails";
}

/** @param {Alert} alert */
function channelsInWords({ webhook, email }) {
  const channels = [webhook && `posts to ${new URL(webhook).host}`, email && `writes to ${email}`].filter(Boolean);
  return channels.length > 0 ? `It ${channels.join(", and ")}.` : "It shows only here and on the board.";
}

/** @param {Pick<Alert, "firing">} alert */
function casesOf({ firing }) {
  const texts = (firing ?? []).map(({ text }) => text);
  const more = texts.splice(mostCasesShown).length;
  return more > 0 ? [...texts, `And ${more} more.`] : texts;
}

/** @param {Alert} alert */
function descriptionOf(alert) {
  const { name, state, since, problem, undelivered, delivery_error: deliveryError } = alert;
  const badge = element("span", { className: "badge" }, state);
  badge.dataset.state = state;
  const title = element("strong", {}, [name, conditionInWords(alert)].filter(Boolean).join(": "));
  const warnings = [
    problem && `It cannot be judged in full just now. ${problem}`,
    deliveryError && `Its messages cannot be delivered: ${deliveryError}. Waiting to be sent again: ${undelivered}.`,
  ];
  return element(
    "div",
    {},
    element("p", {}, badge, " ", title),
    ...casesOf(alert).map((text) => element("p", {}, text)),
    element("p", { className: "caption" }, `Since ${localTime(since)}. ${channelsInWords(alert)}`),
    ...warnings.filter(Boolean).map((text) => element("p", { className: "notice" }, text)),
  );
}

/**
 * @param {string} path The job's alerts', in the API.
 * @param {import("./rule_form.js").Chosen} chosen
 */
export function connectAlerts(path, chosen) {
  const news = part("#alerts-news");
  /** @type {Alert[]} */
  let alerts = [];

  /**
   * @param {Alert} alert
   * @param {string} label
   * @param {() => Promise<void>} work
   */
  function button(alert, label, work) {
    const made = element("button", { type: "button", value: alert.id }, label);
    made.onclick = () => {
      show(news, "");
      act(made, part("#alerts-error"), work);
    };
    return made;
  }

  /** @param {Alert} alert */
  function entryOf(alert) {
    const test = button(alert, "Send a test", async () => {
      await api("POST", `${path}/${alert.id}/test`);
      show(news, "The test was delivered.");
    });
    const remove = button(alert, "Delete", async () => {
      if (confirm("Delete this alert?")) {
        await api("DELETE", `${path}/${alert.id}`);
        reload();
      }
    });
    remove.className = "danger";
    const actions = element("div", { className: "actions" }, alert.webhook || alert.email ? test : "", remove);
    return element("li", {}, descriptionOf(alert), actions);
  }

  const reload = poll(2, async () => {
    alerts = (await api("GET", `${path}?limit=500`)).alerts;
    redraw(part("#rules"), alerts.map(entryOf));
    const firing = casesOf({ firing: alerts.flatMap((alert) => alert.firing ?? []) });
    redraw(
      part("#firing"),
      firing.map((text) => element("p", {}, text)),
    );
    part("#firing").hidden = firing.length === 0;
  });

  async function add() {
    const channels = chosenChannels();
    const rule = { ...chosenCondition(chosen), ...channels, name: input("#rule-name").value };
    const isToldOfFailure = alerts.some(
      ({ failure, webhook = "", email = "" }) => failure && webhook === channels.webhook && email === channels.email,
    );
    const made = [await api("POST", path, rule)];
    if (input("#also-failure input").checked && !rule.failure && !isToldOfFailure) {
      made.push(await api("POST", path, { failure: true, ...channels }));
    }
    for (const alert of made.filter(({ webhook }) => webhook)) {
      part("#secrets").append(element("p", {}, `${conditionInWords(alert)}: `, element("code", {}, alert.secret)));
      part("#secrets").hidden = false;
    }
    show(news, "The alert has been added.");
    input("#rule-name").value = "";
    part("#new-alert").removeAttribute("open");
    reload();
  }

  connectRuleForm(path, chosen);
  part("#rule").addEventListener("submit", (event) => {
    event.preventDefault();
    act(part("#rule button"), part("#rule-error"), add);
  });
}
