// What goes into the model: more items, each column's role, and the project's settings.

import { get, patch, upload } from "../api.js";
import { count, fill, h, heading, messageLine, plural, table } from "../dom.js";

const ROLES = { number: "Number", category: "Category", date: "Date", text: "Text", ignore: "Not used" };
const FOUND_ROLES = { id: "Not used (an id)", constant: "Not used (constant)", sparse: "Sparse numbers" };
const MOST_UPLOAD_BYTES = 2 ** 30;

export async function data(root, context) {
  const reread = async () => Object.assign(context.session, await get("session"));
  await reread();
  fill(
    root,
    h(
      "div.page",
      h(
        "div.lead",
        h("div", heading("Data"), h("p", "A change here keeps every verdict. The model follows in the background.")),
      ),
      h("div.pair", adding(context, reread), settings(context, reread)),
      columns(context, reread),
    ),
  );
}

function adding({ recount }, reread) {
  const message = messageLine();
  const picker = h("input", { type: "file", "aria-label": "File of items to add", onchange: send });
  const few = (names) =>
    names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${count(names.length - 5)} more` : "");

  async function send() {
    const [file] = picker.files;
    if (!file) return;
    message.say(`Adding ${file.name}…`);
    try {
      if (file.size > MOST_UPLOAD_BYTES) throw new Error("The file is over 1 GB. Add it with askless add.");
      const result = await upload("upload", { name: file.name }, file);
      const { added, known, changed, new_columns, missing_columns, notes } = result;
      message.say(
        h("b", `Added ${plural(added, "item")}.`),
        known > 0 && ` Skipped ${count(known)} already in the project.`,
        changed.length > 0 && ` These differ from the stored item, which was kept: ${few(changed)}.`,
        new_columns.length > 0 && ` New columns: ${few(new_columns)}.`,
        missing_columns.length > 0 && ` Missing columns, left blank: ${few(missing_columns)}.`,
        ...notes.map((note) => ` ${note}`),
      );
      recount();
      reread().catch(() => {});
    } catch (error) {
      const options = / --[a-z]/.test(error.message) && " Such options go with the command askless add.";
      message.fail(h("b", error.status === 0 ? "Not confirmed. " : "Nothing was added. "), error.message, options);
    }
    picker.value = "";
  }

  const help =
    "Choose a CSV, Excel, Parquet or JSON lines file with the same columns. Items that are already here are skipped.";
  return h("section.card", h("h2", "Add items"), h("p.muted", help), picker, message);
}

function settings({ session, recount }, reread) {
  const message = messageLine();
  const word = (label) => h("input", { type: "text", value: session.words[label], required: true, maxlength: 40 });
  const [yes, no] = [word("yes"), word("no")];
  const goals = { learn: "Rank everything well", find: "Find the most positives" };
  const goal = h(
    "select",
    Object.entries(goals).map(([value, name]) => h("option", { value, selected: value === session.goal }, name)),
  );
  const budget = h("input", { type: "number", min: 0, value: session.budget, placeholder: "No limit" });

  async function save(event) {
    event.preventDefault();
    const changes = { yes: yes.value.trim(), no: no.value.trim(), goal: goal.value };
    const limit = budget.value === "" ? null : budget.valueAsNumber;
    if (limit !== session.budget) changes.budget = limit;
    try {
      await patch("settings", changes);
    } catch (error) {
      return message.fail(h("b", "Not saved. "), error.message);
    }
    message.say("Saved.");
    reread().then(recount, () => {});
  }

  const field = (name, control) => h("label", h("span", name), control);
  return h(
    "form.card",
    { onsubmit: save, oninput: () => message.say() },
    h("h2", "Settings"),
    h(
      "div.form",
      field("Word for yes", yes),
      field("Word for no", no),
      field("Goal", goal),
      field("Budget, in verdicts", budget),
    ),
    h("div.row", h("button", "Save settings"), message),
  );
}

function columns({ session }, reread) {
  function row({ name, role, why }) {
    const choices = { ...ROLES, ...(role in ROLES ? {} : { [role]: FOUND_ROLES[role] ?? role }) };
    const select = h(
      "select",
      { "aria-label": `Role of ${name}`, disabled: name === session.id_column, onchange: change },
      Object.entries(choices).map(([value, text]) => h("option", { value, selected: value === role }, text)),
    );
    const message = messageLine();
    message.say(why);

    async function change() {
      try {
        await patch("settings", { roles: { [name]: select.value } });
        role = select.value;
        message.say(`Saved as ${choices[role].toLowerCase()}.`);
        reread().catch(() => {});
      } catch (error) {
        select.value = role;
        message.fail(h("b", "Not saved. "), error.message);
      }
    }
    return h("tr", h("th.clip", { scope: "row" }, h("bdi", name)), h("td", select), h("td.reason", message));
  }
  return table("Columns", ["Column", "Role", "Why"], session.columns.map(row));
}
