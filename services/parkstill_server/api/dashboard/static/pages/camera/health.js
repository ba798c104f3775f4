import { call } from "../../api.js";
import { ago, number, plural } from "../../format.js";
import { button, linkButton } from "../../parts/buttons.js";
import { card, facts } from "../../parts/cards.js";
import { notice, sentence } from "../../parts/feedback.js";
import { problemNotice, problemTone } from "../../parts/problems.js";

export function healthNotices(camera, problems, lot, refresh) {
  const edit = () => linkButton("Fit the spaces", `#/cameras/${camera.id}/spaces`);
  const retry = () => call("POST", `cameras/${camera.id}/retry`).then(refresh);
  return [
    problems
      // The gate, the jobs and the proposal tell of their own, in more detail.
      .filter(({ code }) => !["refused", "job_stopped", "needs_layout", "unchecked"].includes(code))
      .map(({ code, detail }) =>
        problemNotice({ code, detail }, code === "moved" && edit(), lot.timezone),
      ),
    camera.failing_jobs.map(({ job, stopped, reason }) => {
      const title = `The ${job} job ${stopped ? "has stopped" : "is failing"}.`;
      return notice("warning", title, sentence(reason), button("Retry now", retry));
    }),
  ];
}

export function healthCard(camera, found) {
  const problems = found.filter(({ code }) => problemTone(code) === "warning");
  return card(
    { title: "Health" },
    facts(
      ["Last contact", ago(camera.last_contact_at)],
      ["Problems", problems.length ? plural(problems.length, "problem") : "none"],
      [
        "Agent's outbox",
        `${number(camera.set_aside)} set aside, ${number(camera.dropped)} dropped`,
      ],
      ["Layout", camera.layout_version ? `version ${camera.layout_version}` : "none"],
    ),
  );
}
